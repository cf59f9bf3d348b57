"""Files in and out. `reading.py` gives a file's events, through one of the `readers`."""
