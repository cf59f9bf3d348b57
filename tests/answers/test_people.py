import random
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from p2v_stream import P2V
from p2v_stream.answers.people import grouping
from p2v_stream.answers.people.disambiguation import disambiguate
from p2v_stream.answers.people.same_person import GroupFeatures
from p2v_stream.errors import NotFound, P2VError
from p2v_stream.events.names import Name, fold_name
from p2v_stream.indexes.author_names import AuthorNameIndex
from p2v_stream.model.engine import Engine
from p2v_stream.settings import Settings
from p2v_stream.snapshot.snapshot import Snapshot
from tests.helpers import PAPERS, ask, deltas, library_of, p2v

SPELLINGS = ["A. Writer", "Alpha Writer", "Alpha B. Writer", "A. C. Writer", "Aleph Writer"]


def paper(name, *authors, **fields):
    return {"id": name, "authors": list(authors), **fields}


def snapshot_of(records):
    engine = Engine(Settings(threads=1))
    engine.apply(deltas(records))
    return Snapshot(engine)


def split(snapshot, name, known=()):
    return [sorted(person["papers"]) for person in disambiguate(snapshot, name, known)]


def career(prefix, name, topic, n=6):
    """Each paper shares a co-author with the next, and none with another career."""
    return [
        paper(
            f"{prefix}{i}",
            name,
            *(f"Author {prefix}{j}" for j in range(i, i + 4)),
            title=f"{topic} {prefix}word{i}",
            venue=f"Journal of {topic}",
            published=str(2000 + i),
        )
        for i in range(n)
    ]


def ids(records):
    return sorted(record["id"] for record in records)


STARS = career("s", "Alpha Writer", "stellar winds", 7)
CELLS = career("c", "Alpha Writer", "cell membranes")


@pytest.mark.parametrize(
    ("one", "other", "fit"),
    [
        ("J. Maldacena", "Maldacena, Juan M.", True),
        ("Maldacena JM", "Juan Martín Maldacena", True),
        ("H. de Vega", "de Vega, H.J.", True),
        ("Xiao-Ming Li", "Xiaoming LI", True),
        ("Xiao Ming Li", "X.-M. Li", True),
        ("M. Gomez-Reino", "Marta A. Gómez-Reino", True),
        ("Xiao-Ming Li", "Xiao Li", False),
        ("Xiao-Ming Li", "Xiao-Mei Li", False),
        ("Jian Li", "Jianping Li", False),
        ("J. M. Li", "J. P. Li", False),
        ("Li", "J. Li", False),
        ("王伟", "王芳", False),
    ],
)
def test_which_spellings_fit(one, other, fit):
    assert Name.of(one).fits(Name.of(other)) == Name.of(other).fits(Name.of(one)) == fit


@given(st.text(max_size=20) | st.text("AJb -.,", max_size=12))
def test_any_text_is_a_name_that_fits_itself(text):
    assert Name.of(text).fits(Name.of(text))


@given(st.text("AJrI. ", max_size=12))
def test_a_plain_name_folds_as_any_other(text):
    assert fold_name(text) == fold_name(f"{{{text}}}")


def test_two_careers_are_two_people_with_their_telltales():
    first, second = disambiguate(snapshot_of(STARS + CELLS), "Writer, Alpha")
    assert (first["papers"], second["papers"]) == (ids(STARS), ids(CELLS))
    assert (first["name"], first["id"], first["years"]) == ("Alpha Writer", None, [2000, 2006])
    assert first["venues"] == ["Journal of stellar winds"]
    assert first["coauthors"] == ["Author s3", "Author s4", "Author s5"]


@pytest.mark.parametrize("clue", [{"title": "cell membranes"}, {"venue": CELLS[0]["venue"]}])
def test_a_paper_with_no_coauthors_goes_by_its_text_or_venue(clue):
    snapshot = snapshot_of([*STARS, *CELLS, paper("solo", "Alpha Writer", **clue)])
    assert sorted(split(snapshot, "Alpha Writer")) == [[*ids(CELLS), "solo"], ids(STARS)]


def test_an_initial_does_not_bridge_two_given_names():
    records = [
        paper(name, name, "Author 1", title="stellar winds")
        for name in ("Alpha Writer", "A. Writer", "Aleph Writer")
    ]
    snapshot = snapshot_of(records)
    people = split(snapshot, "A. Writer")
    assert [len(papers) for papers in people] == [2, 1]
    assert "A. Writer" in people[0]
    alone = [[name for name in papers if name != "Alpha Writer"] for papers in people]
    assert sorted(split(snapshot, "Aleph Writer")) == sorted(alone)


def test_ids_overrule_all_other_evidence():
    def signed(record, author):
        return record | {"authors": [author, *record["authors"][1:]]}

    one, two = ({"name": "Alpha Writer", "id": name} for name in ("one", "two"))
    renamed = {"name": "Alpha Scribe", "id": "one"}
    records = [signed(STARS[0], one), signed(CELLS[0], renamed), signed(STARS[1], two), CELLS[1]]
    people = disambiguate(snapshot_of(records), "A. Writer")
    assert {p["id"]: p["papers"] for p in people} == {"one": ["c0", "s0", "c1"], "two": ["s1"]}


def test_an_id_is_known_by_its_fullest_spelling():
    records = [
        paper("p1", {"name": "A. Writer", "id": "one"}, "Author 1"),
        paper("p2", {"name": "Aleph Writer", "id": "one"}, "Author 1"),
        paper("p3", "Alpha Writer", "Author 1"),
    ]
    assert split(snapshot_of(records), "A. Writer") == [["p1", "p2"], ["p3"]]
    assert split(snapshot_of(records), "Alpha Writer") == [["p3"]]


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(st.sampled_from(SPELLINGS), st.booleans(), st.integers(0, 2)),
        min_size=1,
        max_size=12,
    )
)
def test_each_paper_has_one_person_who_could_have_signed_it(bylines):
    authors = [
        {"name": name, "id": f"{name} {team}" if has_id else None} for name, has_id, team in bylines
    ]
    records = [
        paper(i, author, f"Author {bylines[i][2]}", title="stellar winds")
        for i, author in enumerate(authors)
    ]
    people = [[*map(int, papers)] for papers in split(snapshot_of(records), "A. Writer")]
    assert sorted(i for papers in people for i in papers) == list(range(len(records)))
    held = [{authors[i]["id"] for i in papers} - {None} for papers in people]
    assert max(map(len, held)) <= 1
    assert sum(map(len, held)) == len(set().union(*held))
    for papers in people:
        names = {authors[i]["name"] for i in papers}
        assert not {"Alpha B. Writer", "A. C. Writer"} <= names
        assert not ("Aleph Writer" in names and names & {"Alpha Writer", "Alpha B. Writer"})


def test_known_papers_are_one_person_who_comes_first():
    rocks = career("r", "Alpha Writer", "igneous rocks", 2)
    snapshot = snapshot_of(STARS + CELLS + rocks)
    assert split(snapshot, "Alpha Writer", ["r0"]) == [ids(rocks), ids(STARS), ids(CELLS)]
    assert split(snapshot, "Alpha Writer", ["r0", "c3", "r0"]) == [ids(CELLS + rocks), ids(STARS)]


@pytest.mark.parametrize(
    ("known", "message"),
    [
        (["s0", "aleph"], "cannot all be one person's: 'Aleph Writer'"),
        (["other"], "No author of the paper 'other'"),
        (["missing"], "No paper has the id 'missing'"),
    ],
)
def test_impossible_examples_are_refused(known, message):
    snapshot = snapshot_of([*STARS, paper("aleph", "Aleph Writer"), paper("other", "Author 1")])
    with pytest.raises(P2VError, match=message):
        disambiguate(snapshot, "A. Writer", known)


def test_answers_follow_arrivals_merges_and_deletions():
    snapshot = snapshot_of([*STARS, paper("gone", "Alpha Writes")])
    assert split(snapshot, "A. Writer") == [ids(STARS)]
    events = [{"id": "s0", "deleted": True}, {"id": "gone", "deleted": True}]
    events += [{"id": "s6", "merged_into": "s5"}, paper("new", "Aleph Writer")]
    snapshot.update(snapshot.model.apply(deltas(events)))
    assert split(snapshot, "A. Writer") == [ids(STARS[1:6]), ["new"]]
    with pytest.raises(NotFound, match=r"These come near: 'Alpha Writer', 'Aleph Writer'\.$"):
        disambiguate(snapshot, "Alpha Writes")


def test_the_index_forgets_a_name_that_was_erased():
    library = library_of([paper("a", "Alpha Writer"), paper("b", "Aleph Writer")])
    index = AuthorNameIndex(library.authors)
    assert index.bearers([Name.of("Alpha Writer")]) == [1]
    library.apply(deltas([{"id": "a", "deleted": True}, paper("c", "A. Writer")]))
    index.refresh()
    assert index.block(Name.of("A. Writer")) == [1, 2]
    assert index.bearers([Name.of("Alpha Writer")]) == [0]


@pytest.mark.parametrize("name", ["Writer", "Writer Alpha", "Alpha Writter"])
def test_an_unknown_name_gets_near_matches(name):
    with pytest.raises(NotFound, match="come near: 'Alpha Writer'"):
        disambiguate(snapshot_of(STARS), name)


@pytest.mark.parametrize("name", ["", " , ", "one"])
def test_an_author_with_no_name_answers_to_none(name):
    with pytest.raises(NotFound):
        disambiguate(snapshot_of([paper("p", {"id": "one"}, "?")]), name)


def test_namesakes_in_a_huge_collaboration_stay_two():
    crowd = [f"Author {i}" for i in range(3000)]
    records = [paper(f"p{i}", *crowd[i:], "Alpha Writer", "A. Writer") for i in range(5)]
    assert split(snapshot_of(records), "A. Writer") == [ids(records)] * 2


def test_a_crowded_name_is_not_compared_pair_by_pair(monkeypatch):
    monkeypatch.setattr(grouping, "NEIGHBOURHOOD", 30)
    monkeypatch.setattr(grouping, "LARGEST", 10)
    shapes, odds = [], GroupFeatures.odds
    monkeypatch.setattr(
        GroupFeatures,
        "odds",
        lambda self, a, b: shapes.append((len(a), len(b))) or odds(self, a, b),
    )
    topics = [i % 4 for i in range(200)]
    random.Random(0).shuffle(topics)
    records = [
        paper(f"{topic}-{i}", "Alpha Writer", f"Author {i}", title=f"topic{topic}x")
        for i, topic in enumerate(topics)
    ]
    others = [paper(f"other{i}", f"Alpha Scribe{i}", f"Beta{i} Writer") for i in range(20)]
    people = split(snapshot_of(records + others), "Alpha Writer")
    assert sorted("".join({name[0] for name in papers}) for papers in people) == list("0123")
    assert max(rows * columns for rows, columns in shapes) <= 30 * 40


def test_the_command(tmp_path):
    state, names = tmp_path / "state", tmp_path / "names.txt"
    P2V(state, threads=1, effort=0.1).train(PAPERS[:100] + STARS + CELLS)
    names.write_bytes("\ufeffWriter, A.\r\n\r\nAuthor s0\r\n".encode())
    answers = ask("disambiguate", "--names-from", names, "--state", state)
    assert [(a["name"], [p["papers"] for p in a["people"]]) for a in answers] == [
        ("Writer, A.", [ids(STARS), ids(CELLS)]),
        ("Author s0", [["s0"]]),
    ]
    table = p2v("disambiguate", "Alpha Writer", "--known", "c1", "--state", state).stdout
    assert all(part in table.splitlines()[1] for part in ("2000–2005", "Author c3", "membranes"))
    flags = "--names-from", names, "--known", "c1", "--state", state
    assert "one name" in p2v("disambiguate", *flags, ok=False).stderr


def test_importing_is_light():
    code = "import sys, p2v_stream.answers.people; print({'scipy', 'sklearn'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
