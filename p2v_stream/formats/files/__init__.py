"""Opening files to read them, and replacing them safely."""
