"""Examples for the API page that run as they stand, as they come from the library itself."""

import copy
from typing import Any

import numpy as np

from p2v_stream.events.plain_names import plain_name
from p2v_stream.library.ids import Status
from p2v_stream.snapshot.snapshot import Snapshot

PAPERS_SEEN = 1000
LONGEST_TEXT = 200  # characters


def with_examples(schema: dict[str, Any], snapshot: Snapshot) -> dict[str, Any]:
    """A copy of the OpenAPI document, with a value for each required parameter and each body."""
    schema, row = copy.deepcopy(schema), _example_paper(snapshot)
    if row is None:
        return schema
    id, record, authors = snapshot.ids.names[row], snapshot.catalogue[row], snapshot.authors
    words = (record.get("title") or record.get("abstract") or "")[:LONGEST_TEXT]
    author = next((one for one in authors.of_paper[row] if authors.names[one]), None)
    key, name = ("", "") if author is None else (authors.keys[author], authors.names[author])
    draft = {"title": words, "references": [id]}
    bodies = {"Draft": draft, "DraftOrSentence": draft, "Texts": {"texts": [words]}}
    for path, methods in schema["paths"].items():
        values = {"id": key if path.startswith("/api/v1/author") else id, "q": words}
        if "interest" not in path:  # where a name is that of a saved interest
            values["name"] = plain_name(name)
        for route in methods.values():
            for parameter in route.get("parameters", ()):
                if parameter["required"] and (value := values.get(parameter["name"])):
                    is_list = parameter["schema"].get("type") == "array"
                    parameter["example"] = [value] if is_list else value
            for body in route.get("requestBody", {}).get("content", {}).values():
                model = body["schema"]["$ref"].rpartition("/")[2]
                if "ids" in schema["components"]["schemas"][model]["properties"]:
                    body["example"] = {"ids": [id]}
                elif model in bodies:
                    body["example"] = bodies[model]
    return schema


def _example_paper(snapshot: Snapshot) -> int | None:
    """Among the first papers, one with text, authors and references, and the most citations."""
    rows = snapshot.ids.having(Status.PAPER)[:PAPERS_SEEN]
    links = snapshot.links
    wanted = links.references, snapshot.authors.of_paper, snapshot.corpus.tokens  # the last most
    order = np.lexsort((links.citers.lengths(rows), *(some.lengths(rows) > 0 for some in wanted)))
    return int(rows[order[-1]]) if len(rows) else None
