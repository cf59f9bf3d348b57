"""Writes the JSON Schemas in this folder from the pydantic models: `make schemas`."""

import json
from pathlib import Path

from p2v_stream.events.delta import Delta, Origin, to_delta
from p2v_stream.events.schema import (
    Citation,
    CitationDeletion,
    Merge,
    Paper,
    PaperDeletion,
    Unmerge,
)

PAPER = {
    "id": "10.1/abc",
    "title": "Strings on a torus",
    "abstract": "We count the winding states.",
    "authors": [{"name": "Author 17", "id": "A17"}, "Author 18"],
    "published": "2019-09-06",
    "venue": "Synthetic physics",
    "references": ["W123"],
    "aliases": ["arXiv:1909.00001"],
}
LINK = {"citing": "10.1/abc", "cited": "W123"}
ORIGIN = Origin(
    topic="p2v.papers",
    topic_id="0c5c5e52-5f0e-4a39-9d6c-3f6f0a1b2c3d",
    partition=0,
    offset=7,
    time=1.5e9,
)
EXAMPLES = {
    "paper": (Paper, PAPER),
    "citation": (Citation, LINK | {"context": "Winding states were first counted there."}),
    "paper-deletion": (PaperDeletion, {"id": "W9", "deleted": True}),
    "citation-deletion": (CitationDeletion, LINK | {"deleted": True}),
    "merge": (Merge, {"id": "W8", "merged_into": "W123"}),
    "unmerge": (Unmerge, {"id": "W8", "unmerge": True}),
    "delta": (Delta, json.loads(to_delta(Paper.model_validate(PAPER), ORIGIN).to_json())),
}


def schemas() -> dict[Path, dict[str, object]]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {
        Path(__file__).with_name(f"{name}.schema.json"): (
            dialect | model.model_json_schema() | {"examples": [example]}
        )
        for name, (model, example) in EXAMPLES.items()
    }


if __name__ == "__main__":
    for path, schema in schemas().items():
        path.write_text(json.dumps(schema, indent=2) + "\n")
