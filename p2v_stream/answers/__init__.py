"""What users ask of a library. Nothing here changes it."""
