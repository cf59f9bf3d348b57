"""Paper embeddings that stay fresh."""
