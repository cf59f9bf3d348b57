"""What makes answers quick. Each is derived from the library, and follows its changes."""
