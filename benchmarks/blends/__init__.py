"""Fits the weights of `similar` and `recommend`, and compares each blend with its parts."""
