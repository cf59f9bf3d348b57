"""What is known: ids, the citation graph, the corpus and the catalogue. No vectors."""
