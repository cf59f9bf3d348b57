"""The engine on files, with no servers."""
