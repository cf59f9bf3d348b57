"""The library as Redis holds it, and a client that reads it."""
