"""The HTTP API and the web page, over a state folder that they only read."""
