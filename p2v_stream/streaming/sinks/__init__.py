"""Where published vectors go."""
