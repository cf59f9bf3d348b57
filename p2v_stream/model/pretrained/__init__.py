"""A pretrained encoder's embeddings, as one more view of the text beside the library's own."""
