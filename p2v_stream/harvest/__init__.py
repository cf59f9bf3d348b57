"""Following a service that lists new papers."""
