"""Skip-gram with negative sampling and L2 decay. `reference.py` states what it computes."""
