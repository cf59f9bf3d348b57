"""The vectors: their tables, the samplers and kernel that train them, and the schedule."""
