"""A record's values as an event's fields, by the same rules in every format."""
