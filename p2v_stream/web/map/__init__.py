"""The map of a library: its layout, its topics, and the papers that arrive on it."""
