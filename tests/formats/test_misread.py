"""Small invented files, each with a trait of real exports that is easy to misread."""

from pathlib import Path

import pytest

from p2v_stream.events.delta import to_delta
from p2v_stream.formats.reading import Reading
from p2v_stream.library.ids import Status
from p2v_stream.library.library import Library

FOLDER = Path(__file__).with_name("misread")
NORA, TOM, OLGA = "Nora R. Alder", "Tom Birch", "Olga Cedar"
ALDER = ["N.R. Alder", "T. Birch", "O.A. van Cedar"]
# For each file, its papers in order, with the fields that matter. "ids" are some that reach it.
READINGS = {
    "arxiv-doi.bib": [{"id": "2311.00001", "ids": ["10.48550/arxiv.2311.00001"]}],
    "bib-crossref.bib": [
        {"published": "2004", "venue": "Giving Across Borders"},
        {"title": "Giving Across Borders"},
    ],
    "bib-missing-comma.bib": [
        {"id": "10.5555/mc.1", "title": "Moss on north walls", "venue": "Wall Ecology"},
        {"id": "10.5555/mc.2", "keywords": ["sound"], "abstract": "We build a low drum."},
    ],
    "bib-signs.bib": [
        {
            "title": "A $1 billion bet",
            "abstract": "Costs rose 22% and then 36% more; p<0.05 and n>10.",
        },
        {
            "title": "The $100 laptop in Peru",
            "abstract": "It cost $100 in Bogotá and 20% less in São Paulo, or ~5 days of pay.",
        },
        {"abstract": "Growth was ~40% in plots 10–20 m wide."},
    ],
    "book-doi.csv": [
        {"title": "Preface", "ids": ["10.5555/b14000", "2-s2.0-31"]},
        {"title": "Spike trains as sequences", "id": "2-s2.0-32"},
        {"title": "Coding in the retina", "id": "2-s2.0-33", "abstract": None},
    ],
    "crossref.jsonl": [
        {
            "title": "PIPE: hourly pricing for mobile data",
            "authors": ["Nora Alder", "The Pipe Consortium"],
        },
        {"title": "苔の研究"},
        {"title": "Talking of walls: moss and lichen"},
    ],
    "dimensions.csv": [
        {"id": "10.5555/dim.1", "references": ["10.5555/dim.2", "10.5555/dim.3"]},
        {"ids": ["pub.1000000002"], "published": "2015-06"},
        {"authors": ["Quin Elm"]},
    ],
    "lens.csv": [
        {"references": ["10.5555/lens.2"], "aliases": ["000-111-222-333-44X"]},
        {"id": "10.5555/lens.2", "aliases": ["000-555-666-777-888"]},
    ],
    "pubmed.csv": [{"authors": [*ALDER, "WALK Study Group"]}, {"authors": ALDER}],
    "pubmed.nbib": [{"id": "10.5555/nb.1", "authors": ["Nora Alder"], "published": "2019-03-05"}],
    "ris-authors-one-line.ris": [{"authors": [NORA, TOM]}, {"authors": [NORA, TOM, OLGA]}],
    "ris-doi-in-l3-m3.ris": [
        {"id": "10.5555/l3.2016.41"},
        {"id": "10.5555/m3.2015.7"},
    ],
    "ris-repeated-ab.ris": [
        {
            "abstract": "BACKGROUND: Bed rest is common. METHODS: We randomised patients to a "
            "treadmill. RESULTS: Thrombosis was rarer."
        }
    ],
    "same-title.ris": [
        {"venue": "Annals of Walls", "abstract": "On moss.", "id": "alder-2001-4f24edfd5f"},
        {"venue": "Stone Review", "abstract": "On granite."},
    ],
    "scopus-funding-text-2.csv": [
        {"aliases": ["2-s2.0-11"]},
        {"aliases": ["2-s2.0-12"], "reference_texts": ["Alder, N.R., (2005) Cell Models, 2, p. 3"]},
    ],
    "scopus-references.csv": [{"id": "10.5555/r.1"}, {"references": ["10.5555/r.1"]}],
    "springer.csv": [{"id": "10.5555/978-3-1_33", "authors": [NORA, TOM]}],
    "two-volumes.bib": [
        {"title": "Mosses: Volume one: walls", "aliases": []},
        {"title": "Mosses: Volume two: bogs", "aliases": []},
    ],
    "two-years.csv": [{"published": "2018"}, {"published": "2019"}],
    "wos-cited-references.bib": [
        {
            "id": "10.5555/wos.1",
            "authors": [NORA, TOM, OLGA],
            "abstract": "Trust rose by 12% [see text].",
            "references": ["10.5555/wos.2"],
        },
        {"id": "10.5555/wos.2", "published": "2015"},
    ],
    "wos-plain.txt": [{"id": "10.5555/wos.1", "references": ["10.5555/wos.2"]}],
}


@pytest.mark.parametrize("name", READINGS)
def test_each_file_has_its_right_reading_also_when_it_is_read_twice(name):
    library = Library(min_count=1)
    for _ in range(2):
        library.apply(to_delta(entry.event) for entry in Reading(FOLDER / name))
        rows = library.ids.having(Status.PAPER).tolist()
        assert library.rejected == 0
        for row, expected in zip(rows, READINGS[name], strict=True):
            record = library.record(row)
            record["authors"] = [author["name"] for author in record.get("authors", [])]
            record["ids"] = [id for id in expected.get("ids", []) if library.ids.find(id) == row]
            assert {field: record.get(field) for field in expected} == expected
