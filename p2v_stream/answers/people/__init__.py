"""Who is who: the places where a name stands, the evidence that links them, and the groups."""
