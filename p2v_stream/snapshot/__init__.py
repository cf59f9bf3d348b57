"""What readers see: a library that holds still, with its indexes."""
