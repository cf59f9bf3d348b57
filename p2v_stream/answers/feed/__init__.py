"""What a reader wants, as learnt from the papers that they kept and dismissed."""
