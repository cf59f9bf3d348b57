"""What an export says about each paper, author or word, beside its vector."""

from typing import Any

from p2v_stream.answers.vectors import Inferred, Kind, Named
from p2v_stream.formats.tables.metadata_columns import MetadataColumns
from p2v_stream.formats.vectors.writing import VectorExport
from p2v_stream.library.suggestions import marked_title
from p2v_stream.model.model import Model
from p2v_stream.storage.arrays import as_rows

_OF_PAPERS = {"title": str, "authors": list, "published": str, "venue": str, "citations": int}


def described(named: Named, model: Model, kind: Kind) -> VectorExport:
    library = model.library

    def author(key: str) -> dict[str, Any]:
        row = library.authors.keys.find(key)
        assert row is not None
        return {"name": library.authors.names[row], "papers": library.authors.papers.length(row)}

    if kind == "words":
        counts = dict(
            zip(library.corpus.words, library.corpus.counts.values.tolist(), strict=False)
        )
        return VectorExport(*named, {"count": int}, lambda word: {"count": counts[word]})
    if kind == "authors":
        return VectorExport(*named, {"name": str, "papers": int}, author)
    return _papers(named, model)


def _papers(named: Named, model: Model) -> VectorExport:
    library, place_of = model.library, {id: place for place, id in enumerate(named.ids)}
    rows = as_rows(list(map(library.ids.find, named.ids)))
    boost, blank = model.boosts(rows), model.blank(rows)
    columns = _OF_PAPERS | {"boost": float, "blank": bool}
    own = MetadataColumns(library, taken=[*columns, "vector"])

    def paper(id: str) -> dict[str, Any]:
        row = int(rows[place := place_of[id]])
        record = library.catalogue[row]
        return {
            "title": marked_title(record),
            "authors": [a.get("name") or a.get("id", "") for a in record.get("authors", [])],
            "published": record.get("published"),
            "venue": record.get("venue"),
            "citations": library.graph.live.citers.length(row),
            "boost": float(boost[place]),
            "blank": bool(blank[place]),
        } | own.of(record)

    return VectorExport(*named, columns | own.types, paper, {"boosts": boost, "blank": blank})


def bare(inferred: Inferred) -> VectorExport:
    return VectorExport(*inferred, {}, lambda _: {}, {"blank": inferred.blank})
