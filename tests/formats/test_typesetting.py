"""What is written compiles under pdfLaTeX and BibTeX, and Pandoc reads it back."""

import random
import unicodedata

import pytest

from p2v_stream.formats.bibliography.formulas import STAND_INS, SYMBOLS, is_harmless
from tests.formats.test_citations import FOLDER, items, library_from, written
from tests.formats.typesetting import latex_errors, read_by_pandoc
from tests.helpers import library_of

pytestmark = pytest.mark.campaign  # `.ci/run campaign` installs the three programs


def errors_in(library, tmp_path, *options):
    (tmp_path / "list.bib").write_text(written(library))
    return latex_errors(tmp_path / "list.bib", *options)


def test_a_fault_is_noticed(tmp_path):
    (tmp_path / "list.bib").write_text("@misc{a, author = {Alder, Émile}, title = {Moss}}")
    assert latex_errors(tmp_path / "list.bib")


@pytest.mark.parametrize("style", ["abbrv", "alpha"])
def test_the_samples_compile(tmp_path, style):
    assert errors_in(library_from(*sorted(FOLDER.iterdir())), tmp_path, style) == []


@pytest.mark.parametrize("packages", ["", r"\usepackage[T1]{fontenc}\usepackage{amsmath,amssymb}"])
def test_every_character_compiles_in_a_title_and_in_a_name(tmp_path, packages):
    points = [*range(0x21, 0x500), *range(0x1E00, 0x2800), *range(0x3000, 0x3020), 0xFB01, 0x1D400]
    characters = [chr(point) for point in points if unicodedata.category(chr(point)) != "Cn"]
    papers = [
        {
            "id": at,
            "title": " ".join(part := characters[at : at + 20]),
            "authors": [{"family": f"{c}a{c}", "given": f"{c}a-{c}"} for c in part],
        }
        for at in range(0, len(characters), 20)
    ]
    assert errors_in(library_of(papers), tmp_path, "abbrv", packages) == []


def test_every_formula_that_is_kept_compiles(tmp_path):
    rng = random.Random(0)
    tokens = [*"x1{}^_'([]&#%,-", r"\frac", r"\sqrt", r"\left(", r"\right)", r"\bar", r"\alpha"]
    tokens += [r"\rm ", r"\mathrm", r"\text", r"\mathbb", r"\sum", r"\{", r"\}", r"\,", r"\not"]
    drawn = (" ".join(rng.choices(tokens, k=rng.randint(1, 7))) for _ in range(40_000))
    formulas = sorted({*filter(is_harmless, drawn)})
    formulas += [f"\\{name}{{x}}" for name in (*SYMBOLS, *STAND_INS)]
    library = library_of({"id": at, "title": f"On \\({one}\\)"} for at, one in enumerate(formulas))
    assert written(library).count("{On $") == len(formulas) > 1000
    assert errors_in(library, tmp_path) == []


@pytest.mark.parametrize(("format", "suffix"), [("bibtex", "bib"), ("csl-json", "json")])
def test_pandoc_reads_the_same_citations(tmp_path, format, suffix):
    library = library_from("write-entry-types.bib", "names-groups-and-particles.bib")
    (path := tmp_path / f"list.{suffix}").write_text(written(library, format))
    for ours, theirs in zip(items(library), read_by_pandoc(path), strict=True):
        for name in theirs.get("author", []):
            particles = (name.pop(f"{kind}-particle", "") for kind in ("dropping", "non-dropping"))
            if particle := " ".join(filter(None, particles)):
                name["family"] = f"{particle} {name['family']}"
        theirs["title"] = (
            theirs["title"].removeprefix('<span class="nocase">').removesuffix("</span>")
        )
        expected = {k: v for k, v in ours.items() if k not in ("citation-key", "genre")}
        for item in (expected, theirs):  # Pandoc changes the case of a book's title
            item["container-title"] = item.get("container-title", "").lower()
        assert {variable: theirs.get(variable) for variable in expected} == expected
