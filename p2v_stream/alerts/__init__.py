"""Matches each new paper against readers' saved interests."""
