"""What is not content: placeholders, copyright notices, boilerplate and markup."""

from pathlib import Path

import pytest

from p2v_stream import P2V
from p2v_stream.errors import NoKnownWords
from p2v_stream.events.filler import without_filler
from p2v_stream.events.text import tokenise
from p2v_stream.indexes.full_text.index import FullText
from tests.helpers import ask, deltas, library_of, write_jsonl

MISREAD = Path(__file__).parent / "texts"
PROSE = "Moss spreads over damp tiles in shade."
SUBJECTS = ["moss", "bank", "knee", "dust", "tea", "owl", "crane", "violin", "reef", "sonnet"]


def trained(tmp_path, source):
    [summary] = ask("train", source, "--state", tmp_path / "state", "--threads", 1, "--effort", 0.1)
    return P2V(tmp_path / "state"), summary


def reasons(library, papers):
    return " ".join(why for one in papers for found in library.similar(one) for why in found["why"])


def papers_with(abstract, subjects=SUBJECTS):
    return [{"id": one, "title": one, "abstract": abstract.format(one)} for one in subjects]


def holders(library, word):
    [row] = library.corpus.encode(tokenise(word)) or [None]
    return sum(row in library.corpus.tokens[paper] for paper in range(len(library.ids)))


@pytest.mark.parametrize(
    "abstract",
    [
        "{} © 2021, Fern Publishing Limited.",
        "{} (C) 2015 Fern B.V. All rights reserved.",
        "{} Copyright 2019 Nora Alder et al. This is an open access article, which permits use.",
        "{} Published by Fern Press on behalf of the Moss Society.",
        "{} (PsycInfo Database Record (c) 2020 APA, all rights reserved)",
        "{} Copyright© Fern Science; For any queries, please email us.",
        "© 2016 Fern B.V. {}",
        "© 2016 Fern Ltd{}",
    ],
)
def test_a_copyright_notice_goes_from_the_first_paper_on(abstract):
    assert without_filler(abstract.format(PROSE)) == PROSE


@pytest.mark.parametrize("text", ["N/A", "-", "Sin resumen.", "This article has no abstract", "无"])
def test_a_placeholder_goes(text):
    assert without_filler(text) == ""


@pytest.mark.parametrize(
    "text",
    [
        "No effect was found.",
        "Copyright law shapes what libraries lend. Human rights are at stake.",
        "We count (a) walls, (b) roofs and (c) 2010 tiles that were laid since then.",
        "Data were analysed with Statpak© in two steps.",
    ],
)
def test_prose_stays(text):
    assert without_filler(text) == text


def test_placeholders_are_no_abstracts_and_relate_no_papers(tmp_path):
    library, summary = trained(tmp_path, MISREAD / "placeholder-abstracts.ris")
    assert summary["with_abstract"] == 0.2
    said = reasons(library, [f"10.5555/ph.{n}" for n in range(10)]).lower()
    assert "moss" in said
    assert "availab" not in said
    assert "“na”" not in said
    assert library.paper("10.5555/ph.2")["abstract"] == "No abstract available."


def test_a_publisher_relates_no_papers(tmp_path):
    library, _ = trained(tmp_path, MISREAD / "boilerplate-copyright.csv")
    assert all("moss" in one["id"] for one in library.similar("10.5555/moss.0", k=3))
    said = reasons(library, ["10.5555/moss.0", "10.5555/moss.4"]).lower()
    assert not any(word in said for word in ("fernwood", "quillon", "licen", "commons"))
    with pytest.raises(NoKnownWords):
        library.search("Fernwood")


def test_escaped_markup_is_no_text(tmp_path):
    paper = trained(tmp_path, MISREAD / "markup-ojs.ris")[0].paper("10.5555/m.4")
    assert (paper["title"], paper["abstract"]) == ("Walls & roofs of Bryum", "Moss covers walls.")
    assert tokenise("&lt;div class=&quot;x&quot;&gt;Moss&amp;nbsp;&lt;/div&gt;") == ["moss"]


def test_the_library_learns_a_placeholder_that_no_rule_knows(tmp_path):
    papers = papers_with("Tiivistelmä puuttuu", SUBJECTS[:3]) + papers_with("On {}.", ["reef"])
    library, summary = trained(tmp_path, write_jsonl(tmp_path / "papers.jsonl", papers))
    assert summary["with_abstract"] == 0.25
    assert "puuttuu" not in reasons(library, SUBJECTS[:3])


@pytest.mark.parametrize(
    "abstract",
    [
        "We study {0} sizes. Brought to you by Quillon. Ask Quillon for 12 more.",
        "Quillon members read on. We study {0} sizes.",
    ],
)
def test_boilerplate_leaves_the_papers_that_came_before_it_was_known(abstract):
    library = library_of([])
    for paper in papers_with(abstract):
        changes = library.apply(deltas([paper]))
    assert (holders(library, "quillon"), holders(library, "sizes")) == (0, len(SUBJECTS))
    assert len(changes.rows) == 1
    assert not len(FullText(library, None).search("quillon").rows)
    assert library.analyser.content(abstract.format("fern")) == "We study fern sizes."


@pytest.mark.parametrize(
    "papers",
    [
        papers_with("On {0}. Samples went through a nanopore. Then {0} grew."),
        papers_with("On {0}. Samples went through a nanopore.", SUBJECTS[:5]),
        papers_with("On {0}. Samples went through a nanopore.", [f"moss {s}" for s in SUBJECTS]),
        papers_with("All about a nanopore.", [f"nanopore {s}" for s in SUBJECTS]),
        [{"id": one, "title": "Editorial", "abstract": "On a nanopore."} for one in SUBJECTS],
    ],
    ids=["a method", "a few", "one subject", "a book's chapters", "one title"],
)
def test_shared_content_stays(papers):
    assert holders(library_of(papers), "nanopore") == len(papers)


def test_one_paper_sent_again_and_again_makes_no_boilerplate():
    versions = [paper | {"id": "one"} for paper in papers_with("A nanopore.")]
    assert holders(library_of(versions), "nanopore") == 1
