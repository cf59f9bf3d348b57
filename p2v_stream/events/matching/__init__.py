"""Whether a written reference, or a second record, is of the same work as a paper."""
