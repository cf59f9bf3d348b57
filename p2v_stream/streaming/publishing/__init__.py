"""Finds what has changed in the library, and hands it to a sink."""
