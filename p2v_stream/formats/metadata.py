"""What an export says about each paper, author or word, beside its vector."""

from typing import Any

from p2v_stream.answers.vectors import Kind, Named
from p2v_stream.formats.writing import Export
from p2v_stream.library.library import Library

_OF_PAPERS = {"title": str, "authors": list, "published": str, "venue": str, "citations": int}


def described(named: Named, library: Library, kind: Kind) -> Export:
    def paper(id: str) -> dict[str, Any]:
        row = library.ids.find(id)
        assert row is not None
        record = library.catalogue[row]
        return {
            "title": record.get("title"),
            "authors": [a.get("name") or a.get("id", "") for a in record.get("authors", [])],
            "published": record.get("published"),
            "venue": record.get("venue"),
            "citations": library.graph.live.citers.length(row),
        }

    def author(key: str) -> dict[str, Any]:
        row = library.authors.row_of[key]
        return {"name": library.authors.names[row], "papers": library.authors.papers.length(row)}

    if kind == "words":
        counts = dict(
            zip(library.corpus.words, library.corpus.counts.values.tolist(), strict=False)
        )
        return Export(*named, {"count": int}, lambda word: {"count": counts[word]})
    if kind == "authors":
        return Export(*named, {"name": str, "papers": int}, author)
    return Export(*named, _OF_PAPERS, paper)


def bare(named: Named) -> Export:
    return Export(*named, {}, lambda _: {})
