"""Arrays, lists and string maps that live in mapped files. They know nothing of papers."""
