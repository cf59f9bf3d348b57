"""What is made of papers' text: the links between those that are most alike, and the encoder."""
