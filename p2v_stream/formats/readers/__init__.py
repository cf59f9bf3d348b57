"""One module for each format that is read. `formats/format.py` says what each must set."""
