"""How good a library's vectors are, and which settings make them better."""
