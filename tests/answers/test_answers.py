import shutil

import numpy as np
import pytest

from p2v_stream import P2V, P2VError
from p2v_stream.model.engine import Engine
from p2v_stream.settings import Settings
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.state.folder import StateFolder
from p2v_stream.state.journal import Batch
from tests.helpers import PAPERS, TOPIC, UNSEEN, ask, deltas, ids, p2v, write_jsonl

SEED = PAPERS[200]


@pytest.fixture(scope="module")
def library(trained):
    return P2V(trained)


@pytest.mark.parametrize("by", ["blend", "cosine", "links", "text"])
def test_each_method_finds_papers_of_the_same_topic_and_says_why(library, by):
    results = library.similar(SEED["id"], 5, by=by)
    assert [TOPIC[name] for name in ids(results)] == [SEED["venue"]] * 5
    assert SEED["id"] not in ids(results) and all(result["why"] for result in results)


def test_several_seeds_give_one_ranking(library, trained):
    other = next(paper for paper in PAPERS[200:] if paper["venue"] != SEED["venue"])
    [answer] = ask("similar", SEED["id"], other["id"], "--together", "-k", 40, "--state", trained)
    assert {TOPIC[name] for name in ids(answer["results"])} >= {SEED["venue"], other["venue"]}
    assert answer["results"] == library.similar([SEED["id"], other["id"]], 40)


def test_years_filter_the_results(library):
    word = SEED["title"].split()[0]
    found = library.similar(SEED["id"], since=2020, until=2021) + library.search(
        word, since=2020, until=2021
    )
    assert len(found) == 20
    assert {library.paper(name)["published"][:4] for name in ids(found)} == {"2020", "2021"}


def test_a_title_finds_its_paper_and_an_unknown_id_gets_near_titles(tmp_path):
    library = P2V(tmp_path)
    titles = ["Strings on a torus", "Strings and more strings on a torus", 'AND "or" NEAR(x*']
    library.train([{"id": number, "title": title} for number, title in enumerate(titles)])
    assert ids(library.search("strings on a TORUS")) == ["0", "1"]
    assert ids(library.search(titles[2])) == ["2"]
    with pytest.raises(P2VError, match=r"(?s)No paper has.*Strings on a torus"):
        library.similar("torus")


@pytest.mark.parametrize("question", ["search", "recommend", "experts"])
def test_a_query_with_no_known_words_says_so(library, question):
    with pytest.raises(P2VError, match="none of the words"):
        getattr(library, question)("xylophones")


def test_a_word_counts_from_its_first_sighting(tmp_path):
    titles = ["Sourdough baking", "Casimir energy", "Glacier melt", "Vowel shifts", "Baking rye"]
    library = P2V(tmp_path, threads=1)
    library.train([{"id": title, "title": title} for title in titles])
    for title in titles:
        assert library.recommend(title)[0]["id"] == title
        assert library.recommend({"title": title})[0]["id"] == title
    assert ids(library.similar("Baking rye", by="text")) == ["Sourdough baking"]
    assert library.similar("Baking rye")[0]["id"] == "Sourdough baking"


def test_the_text_index_keeps_a_word_that_joins_the_vocabulary():
    snapshot = Snapshot(Engine(Settings(threads=1)))
    for number, title in enumerate(["Rye", "Rye bread", "Oats", "Rye flour", "Rye again"]):
        snapshot.update(snapshot.model.apply(deltas([{"id": number, "title": title}])))
        holders = np.flatnonzero(snapshot.own_text.scores(snapshot.corpus.hashes(["rye"])))
        assert holders.tolist() == [row for row in range(number + 1) if row != 2]
    assert snapshot.known_words("rye")


def test_a_sentence_finds_what_search_ranks_first_without_citing_sentences(library):
    for paper in PAPERS[::15]:
        for sentence in (paper["title"], " ".join(paper["abstract"].split()[:8])):
            assert library.search(sentence, 1)[0]["id"] in ids(library.recommend(sentence))


def test_a_very_short_text_does_not_win_on_one_word(tmp_path):
    words = SEED["abstract"].split()
    stubs = [{"id": f"stub-{word}", "abstract": word} for word in words[:8]]
    library = P2V(tmp_path, threads=1, effort=0.2)
    library.train([p | {"references": []} for p in PAPERS[100:300]] + stubs)
    sentence = " ".join(words[:8])
    for results in (library.recommend(sentence), library.recommend({"title": sentence})):
        assert results[0]["id"] == SEED["id"]
    for by in ("blend", "text"):
        assert {TOPIC.get(name) for name in ids(library.similar(SEED["id"], by=by))} == {
            SEED["venue"]
        }


def test_keywords_are_searched_and_kept(tmp_path):
    library = P2V(tmp_path, threads=1)
    library.train([{"id": "a", "title": "Bread"}, {"id": "b", "keywords": ["Wild yeasts"]}])
    assert ids(library.search("yeast")) == ids(library.recommend("yeast", 1)) == ["b"]
    library.train([{"id": "a", "keywords": ["rye", "ovens"]}])
    assert ids(library.search("oven")) == ["a"]
    assert library.paper("a")["keywords"] == ["rye", "ovens"]
    with pytest.raises(P2VError, match="none of the words"):
        library.search("oven", titles=True)


def test_a_paper_with_nothing_known_has_no_neighbours_and_is_none(tmp_path):
    library = P2V(tmp_path, threads=1)
    library.train([*PAPERS[:5], {"id": "bare"}, {"id": "also bare"}])
    assert library.similar("bare") == library.similar("bare", by="cosine") == []
    found = library.similar(PAPERS[0]["id"]) + library.recommend(PAPERS[0]["title"])
    assert set(ids(found)) == set(ids(PAPERS[:5]))


def test_a_draft_gets_its_references_and_not_those_that_it_has(library):
    found = []
    for paper in (paper for paper in UNSEEN if len(paper["references"]) > 5):
        given, wanted = paper["references"][:2], paper["references"][2:]
        results = ids(library.recommend(paper | {"references": given}, 20))
        assert not {*given} & {*results}
        found += [name in results for name in wanted]
    assert np.mean(found) > 0.25  # chance gives 0.03


def test_recommend_keeps_its_answers_in_line_with_the_queries(trained, tmp_path):
    queries = [{"title": SEED["title"]}, {"context": "xylophones"}, [], {"context": SEED["title"]}]
    answers = ask(
        "recommend", write_jsonl(tmp_path / "q.jsonl", queries), "-k", 3, "--state", trained
    )
    assert [len(answer["results"]) for answer in answers] == [3, 0, 0, 3]
    hopeless = write_jsonl(tmp_path / "q.jsonl", queries[1:2])
    assert "none of the words" in p2v("recommend", hopeless, "--state", trained, ok=False).stderr


def test_citing_sentences_teach_how_a_paper_is_cited(tmp_path):
    nicknames = dict(zip(["zeppelin", "walrus", "marzipan", "oboe"], PAPERS[10:14], strict=True))
    said = [
        {"citing": citing["id"], "cited": paper["id"], "context": f"We use the {word} method."}
        for word, paper in nicknames.items()
        for citing in PAPERS[100:110]
    ]
    library = P2V(tmp_path, effort=0.2, threads=1)
    library.train(PAPERS[:200] + said)
    engine = StateFolder(tmp_path).load(Settings()).engine
    rows = [engine.library.ids.find(paper["id"]) for paper in nicknames.values()]
    for place, (word, paper) in enumerate(nicknames.items()):
        assert library.recommend(f"With the {word} method")[0]["id"] == paper["id"]
        alone = engine.citation_logits(Snapshot(engine).known_words(word), np.int32(rows))
        assert alone.argmax() == place


def test_authors_have_papers_peers_and_topics(library, trained):
    author, group = SEED["authors"][0], int(SEED["authors"][0].split()[1]) // 40
    theirs = {paper["id"] for paper in PAPERS if author in paper["authors"]}
    assert set(ids(ask("author", author.upper(), "--state", trained)[0]["results"])) == theirs
    found = library.similar_authors(author, 5) + library.experts(SEED["title"], 5)
    assert {int(result["name"].split()[1]) // 40 for result in found} == {group}
    with pytest.raises(P2VError, match=r"No author.*come near"):
        library.papers_by("Autor 17")


def test_similar_authors_are_found_through_near_papers_in_a_large_library(library, monkeypatch):
    exact = library.similar_authors(SEED["authors"][0], 5)
    monkeypatch.setattr("p2v_stream.answers.authors.MOST_COMPARED", 10)
    monkeypatch.setattr("p2v_stream.answers.authors.PAPERS_NEAR", 60)
    assert ids(library.similar_authors(SEED["authors"][0], 5)) == ids(exact)


def test_every_answer_follows_a_trainers_journal(trained, tmp_path):
    folder = StateFolder(shutil.copytree(trained, tmp_path / "state"))
    reader, author = P2V(folder.path), SEED["authors"][0]

    def everything():
        text = f"{SEED['title']} {SEED['abstract']}"
        methods = ("blend", "cosine", "text")
        rankings = [reader.similar(SEED["references"][0], 600, by=by) for by in methods]
        rankings += [
            reader.search(text, 600),
            reader.recommend(text, 600),
            reader.papers_by(author),
        ]
        return [set(ids(ranking)) for ranking in (*rankings, reader.influence())]

    assert all(SEED["id"] in found for found in everything())
    state = folder.load(Settings())
    state.journal += 1
    journal = folder.open_journal(state)
    journal.append(
        Batch(deltas=deltas([{"id": SEED["id"], "deleted": True}, SEED | {"id": "new"}]))
    )
    assert all("new" in found and SEED["id"] not in found for found in everything())
