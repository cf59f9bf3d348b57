"""Sources of training pairs, one to a file. None stores a walk or a pair."""
