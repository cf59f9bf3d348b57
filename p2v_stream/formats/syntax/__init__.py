"""From a file's text to its records, whatever their fields mean."""
