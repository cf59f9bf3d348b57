"""One module for each format that is written. Each sets `WRITERS`, and is found by itself."""
