"""The library as Redis holds it."""
