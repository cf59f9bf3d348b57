"""Search in titles, authors, keywords and abstracts. Unlike the vocabulary, it has every word."""
