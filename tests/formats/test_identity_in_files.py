"""Different works stay different papers, whatever formats, ids and aliases they come with."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from p2v_stream import P2V, P2VError
from p2v_stream.formats.reading import Reading
from p2v_stream.library.library import Library
from tests.helpers import contents, p2v
from tests.state.test_damage import files_of

SUBJECTS = [
    "alpine soil carbon",
    "black hole entropy",
    "medieval wool trade",
    "coral reef bleaching",
    "prime number gaps",
    "infant vowel learning",
    "steel bridge fatigue",
    "malaria vaccine trials",
]
SURNAMES = ["Alder", "Birch", "Cedar", "Damson", "Elm", "Fir", "Gorse", "Hazel"]


def work(number, **fields):
    subject = SUBJECTS[number]
    facts = {"title": subject.capitalize(), "abstract": f"On {subject}.", "year": 2001}
    blank = dict.fromkeys(["id", "doi", "alias"], "")
    return facts | blank | {"author": f"Ann {SURNAMES[number]}", "number": number} | fields


def as_events(works):
    return [
        {"id": w["id"] or f"own-{w['number']}", "title": w["title"], "abstract": w["abstract"]}
        | {"authors": [w["author"]], "published": w["year"], "aliases": [w["doi"], w["alias"]]}
        for w in works
    ]


def as_openalex(works):
    return [
        {"id": f"https://openalex.org/W{w['number']}", "doi": w["doi"], "title": w["title"]}
        | {"abstract": w["abstract"], "authorships": [{"raw_author_name": w["author"]}]}
        for w in works
    ]


def as_crossref(works):
    return [
        {"DOI": w["doi"] or f"10.1/own{w['number']}", "title": [w["title"]]}
        | {"abstract": w["abstract"], "author": [{"name": w["author"]}]}
        for w in works
    ]


def lines(convert):
    return lambda works: "".join(json.dumps(record) + "\n" for record in convert(works))


def filled(template, header=""):
    return lambda works: header + "".join(template.format(**work) for work in works)


FORMATS = {
    "events.jsonl": lines(as_events),
    "openalex.jsonl": lines(as_openalex),
    "crossref.jsonl": lines(as_crossref),
    "table.csv": filled(
        "{id},{title},{abstract},{author},{year},{doi},{alias}\n",
        "id,title,abstract,authors,year,doi,aliases\n",
    ),
    "refs.bib": filled(
        "@book{{key,title={{{title}}},abstract={{{abstract}}},author={{{author}}},"
        "year={year},doi={{{doi}}}}}\n"
    ),
    "refs.ris": filled(
        "TY  - JOUR\nTI  - {title}\nAB  - {abstract}\nAU  - {author}\nPY  - {year}\n"
        "DO  - {doi}\nER  - \n"
    ),
    "pubmed.nbib": filled(
        "PMID- 1{number}\nTI  - {title}\nAB  - {abstract}\nFAU - {author}\nDP  - {year}\n"
        "LID - {doi} [doi]\n\n"
    ),
    "aminer.txt": filled("#*{title}\n#@{author}\n#t{year}\n#index{id}\n#!{abstract}\n\n"),
}
NUMBERED = ["events.jsonl", "table.csv", "aminer.txt"]

NUMBER = st.integers(0, len(SUBJECTS) - 1)
DOI = st.sampled_from(["", "10.1/book", "10.1/other", "10.1/own0", "10.1/own1"])
ALIAS = DOI | st.sampled_from(["N/A", "unknown", "0", "1234-5678"])
ALIAS |= st.builds(str.format, st.sampled_from(["own-{}", "W{}", "pmid:1{}", "1{}"]), NUMBER)
RECORD = st.tuples(NUMBER, st.booleans(), DOI, ALIAS)
FILE = st.tuples(st.sampled_from([*FORMATS][:-1]), st.lists(RECORD, min_size=1, max_size=4))


@settings(max_examples=200, derandomize=True)
@given(st.lists(FILE, min_size=1, max_size=5), st.booleans())
def test_different_works_never_end_as_fewer_papers(tmp_path_factory, files, have_one_author):
    folder, library, titles = tmp_path_factory.mktemp("files"), Library(1), set()
    signed = {"author": "Ann Alder"} if have_one_author else {}
    for name, records in files * 2:
        works = [
            work(n, id=f"own-{n}" * has_id, doi=doi, alias=alias, **signed)
            for n, has_id, doi, alias in records
        ]
        (folder / name).write_text(FORMATS[name](works))
        library.apply(delta for delta, _ in Reading(folder / name).deltas())
        titles.update(one["title"] for one in works)
        assert {paper["title"] for paper in contents(library)[0].values()} == titles


def numbered(path, name, numbers):
    (path := path / str(numbers[0])).mkdir(exist_ok=True)
    (path / name).write_text(FORMATS[name]([work(n, id=at) for at, n in enumerate(numbers, 1)]))
    return path / name


@pytest.mark.parametrize("name", NUMBERED)
def test_a_second_numbered_file_is_refused_and_a_prefix_lets_it_in(tmp_path, name):
    first, second = numbered(tmp_path, name, [0, 1]), numbered(tmp_path, name, [2, 3, 4])
    library = P2V(state := tmp_path / "state", threads=1)
    with pytest.raises(P2VError, match=f"2 of the 2 ids that {second} repeats .*--id-prefix"):
        library.train([first, first, second])
    assert not list(state.glob("checkpoint*"))
    library.train(first)
    before = files_of(state)
    for options in ({}, {"batch": True}):
        with pytest.raises(P2VError, match="Nothing was saved"):
            library.train(second, **options)
    assert files_of(state) == before
    library.train(second, id_prefix="b:")
    assert library.stats()["papers"] == 5
    assert [library.paper(id)["title"].lower() for id in ("1", "b:1")] == SUBJECTS[:3:2]


def test_two_numbered_tables_in_one_file_are_refused(tmp_path):
    events = as_events([work(n, id=1 + n % 3) for n in range(6)])
    with pytest.raises(P2VError, match="several tables"):
        P2V(tmp_path, threads=1).train(events)


def test_corrections_still_work(tmp_path):
    library = P2V(tmp_path / "state", threads=1)
    library.train(numbered(tmp_path, "table.csv", [0, 1, 2, 3, 4]))
    for source, id, number in [
        (numbered(tmp_path, "table.csv", [5]), "1", 5),
        (numbered(tmp_path, "table.csv", [6, 7, 2, 3, 4]), "2", 7),
        ([{"id": id, "title": SUBJECTS[id].capitalize()} for id in (1, 2)], "2", 2),
    ]:
        library.train(source)
        assert library.paper(id)["title"].lower() == SUBJECTS[number]


def test_the_command_refuses_and_takes_either_remedy(tmp_path):
    first, second = (numbered(tmp_path, "table.csv", numbers) for numbers in ([0, 1], [2, 3]))
    P2V(state := tmp_path / "state", threads=1).train(first)
    train = "train", second, "--state", state, "--threads", 1
    assert "--id-prefix" in p2v(*train, ok=False).stderr
    assert "2 new" in p2v(*train, "--id-prefix", "b:").stderr
    assert "2 updated" in p2v(*train, "--overwrite").stderr


def test_a_prefix_goes_before_every_id_but_the_public_ones():
    public = ["10.1/a", "W5", "1706.03762", "pmid:7"]
    events = [
        {"id": 1, "references": [2, *public], "aliases": ["one", "10.1/one"]},
        {"citing": 1, "cited": 2, "deleted": True},
        {"id": 2, "merged_into": 1},
        {"id": 2, "unmerge": True},
    ]
    assert [json.loads(entry.line) for entry in Reading(events, id_prefix="b:")] == [
        {"id": "b:1", "references": ["b:2", *public], "aliases": ["b:one", "10.1/one"]},
        {"citing": "b:1", "cited": "b:2", "deleted": True},
        {"id": "b:2", "merged_into": "b:1"},
        {"id": "b:2", "unmerge": True},
    ]


def articles(*pmids):
    one = (
        "<PubmedArticle><MedlineCitation><PMID>{}</PMID><Article><ArticleTitle>Moss on walls"
        '</ArticleTitle><ELocationID EIdType="doi">10.1/a</ELocationID></Article>'
        "</MedlineCitation></PubmedArticle>"
    )
    return f"<PubmedArticleSet>{''.join(map(one.format, pmids))}</PubmedArticleSet>"


def deletion(pmid):
    return (
        f"<PubmedArticleSet><DeleteCitation><PMID>{pmid}</PMID></DeleteCitation></PubmedArticleSet>"
    )


def test_pubmed_and_openalex_each_delete_only_their_own_records(tmp_path):
    library, moss = Library(1), work(0, title="Moss on walls", doi="10.1/a")
    for name, content, n_papers in [
        ("a.xml", articles(1, 2), 1),
        ("a.xml", deletion(1), 1),
        ("a.jsonl", FORMATS["openalex.jsonl"]([moss]), 1),
        ("deleted_ids.csv", "work_id\nW0", 1),
        ("a.xml", deletion(2), 0),
        ("a.jsonl", FORMATS["openalex.jsonl"]([moss]), 1),
        ("a.xml", articles(1), 1),
        ("mine.csv", "id,deleted\n10.1/a,true", 0),
    ]:
        (tmp_path / name).write_text(content)
        library.apply(delta for delta, _ in Reading(tmp_path / name).deltas())
        assert (library.counts()["papers"], library.rejected) == (n_papers, 0), content


def test_a_table_may_undo_a_merge(tmp_path):
    (tmp_path / "undo.csv").write_text("id,unmerge\nW8,yes\n")
    [entry] = Reading(tmp_path / "undo.csv")
    assert entry.event.model_dump() == {"id": "W8", "unmerge": True}
