"""Who should review a submission."""
