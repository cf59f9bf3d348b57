"""Records shaped as each service gives them."""

from p2v_stream.events.delta import Rejection
from p2v_stream.formats.reading import Reading


def read(path, content=None, whole=False, **options):
    """The events as dicts. A rejection is its place, without the folder, and its reason.

    Unless they are to be `whole`, they lack what only a citation needs.
    """
    left_out = dict.fromkeys(["fallback_id", "source_record"], True)
    if not whole:
        left_out |= dict.fromkeys(["type", "citation_key", "url"], True)
        left_out["authors"] = {"__all__": {"family", "given", "suffix", "literal"}}
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return [
        f"{entry.event.place.rpartition('/')[2]}: {entry.event.reason}"
        if isinstance(entry.event, Rejection)
        else entry.event.model_dump(exclude_defaults=True, exclude=left_out)
        for entry in Reading(path, **options)
    ]


def named(*names):
    return [{"name": name} for name in names]


def authorships(count):
    return [
        {
            "author_position": "last" if n == count else "middle" if n > 1 else "first",
            "author": {"id": f"https://openalex.org/A{n}", "display_name": f"Author {n}"},
        }
        for n in range(1, count + 1)
    ]


def work(number, **fields):
    return {
        "id": f"https://openalex.org/W{number}",
        "doi": f"https://doi.org/10.1/Work{number}",
        "title": f"Strings in <i>space</i> {number}",
        "publication_date": "2019-09-06",
        "authorships": authorships(1),
        "primary_location": {"source": {"display_name": "Journal 1"}},
        "referenced_works": ["https://openalex.org/W900"],
        "abstract_inverted_index": {"strings": [0, 2], "meet": [1]},
    } | fields


def event_of_work(number):
    return {
        "id": f"W{number}",
        "title": f"Strings in space {number}",
        "abstract": "strings meet strings",
        "authors": [{"name": "Author 1", "id": "A1"}],
        "published": "2019-09-06",
        "venue": "Journal 1",
        "references": ["W900"],
        "aliases": [f"10.1/work{number}"],
    }


CROSSREF = {
    "DOI": "10.1/WORK1",
    "title": ["CO<sub>2</sub> &amp; strings"],
    "subtitle": ["a review"],
    "abstract": "<jats:title>Abstract</jats:title><jats:p>One.</jats:p><jats:p>Two.</jats:p>",
    "author": [{"given": "Author", "family": "2"}, {"name": "Group 3"}],
    "issued": {"date-parts": [[None]]},
    "published": {"date-parts": [[2019, 9]]},
    "container-title": ["Journal 2"],
    "reference": [{"key": "a", "DOI": "10.1/Cited"}, {"key": "b", "unstructured": "A book"}],
}
