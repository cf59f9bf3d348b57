"""A paper's row as an entry of a bibliography, in each format."""
