"""What arrives: events, their canonical ids and tokens, and the deltas made from them."""
