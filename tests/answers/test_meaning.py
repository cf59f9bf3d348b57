"""Questions in plain words, texts that nothing is close to, and the vectors of texts."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

from p2v_stream import P2V, P2VError
from p2v_stream.answers.search import BY_MEANING
from p2v_stream.cli import app
from tests.helpers import PAPERS, TOPIC, UNSEEN, ids, write_jsonl
from tests.web.serving import api_of

PULSARS = {
    "id": "pulsars",
    "title": "Why pulsars glitch after a long quiet spell",
    "abstract": "Crusts that cool and mix. " + PAPERS[0]["abstract"],
    "references": [paper["id"] for paper in PAPERS if paper["venue"] == PAPERS[0]["venue"]][:20],
}
QUESTION = "what makes a pulsar glitch?"
CAKE = (
    "Lemon cake, a study of butter. Mix the flour, sugar and eggs in a bowl, pour the batter into "
    "a greased tin, bake it in a hot oven until golden, and let it cool before the icing."
)


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    P2V(folder := tmp_path_factory.mktemp("meaning"), threads=1, effort=0.3).train(
        [*PAPERS, PULSARS]
    )
    return folder


@pytest.fixture(scope="module")
def library(state):
    return P2V(state)


@pytest.fixture(scope="module")
def api(state):
    with api_of(state) as api:
        yield api


def run(state, *words):
    done = CliRunner().invoke(app, [*map(str, words), "--state", str(state)])
    assert done.exit_code == 0, done.exception
    return done.stdout


def printed(state, *words):
    return [json.loads(line) for line in run(state, *words, "--json").splitlines()]


def test_a_question_finds_its_words_and_then_its_subject(library, state, api):
    first, *others = found = library.search(QUESTION, 20)
    assert (first["id"], first["why"]) == ("pulsars", [])
    assert [(TOPIC[r["id"]], r["why"]) for r in others] == 19 * [(PAPERS[0]["venue"], [BY_MEANING])]
    assert printed(state, "search", QUESTION, "-k", 20)[0]["results"] == found
    served = api.ask("search", q=QUESTION, k=20)["results"]
    assert [(r["id"], r["why"]) for r in served] == [(r["id"], r["why"]) for r in found]
    assert run(state, "search", QUESTION).count(BY_MEANING) == 9


def test_pages_by_meaning_are_of_one_ranking(library):
    pages = [library.search(QUESTION, 7, offset=offset) for offset in (0, 7, 14)]
    assert [result for page in pages for result in page] == library.search(QUESTION, 21)


def test_a_filter_brings_in_no_other_subject(library):
    assert library.search(QUESTION, where={"venue": PAPERS[0]["venue"]}).total > 10
    assert library.search(QUESTION, where=[f"venue!={PAPERS[0]['venue']}"]).total == 1


@pytest.mark.parametrize("typed", ["pulsars", '"pulsars glitch"', PULSARS["title"]])
def test_a_word_a_phrase_or_a_title_finds_its_paper_alone(library, typed):
    assert ids(library.search(typed)) == ["pulsars"]


def test_each_line_of_a_file_gets_a_ranking(library, state, tmp_path):
    lines = [QUESTION, "", "xylophone", "2101.99999", CAKE, "galaxy"]
    (file := tmp_path / "queries.txt").write_text("\r\n".join([*lines, ""]), "utf-8-sig")
    rankings = [answer["results"] for answer in printed(state, "search", "--queries-from", file)]
    assert rankings == [library.search(QUESTION), [], [], [], [], library.search("galaxy")]


def test_a_text_on_another_subject_is_told_that_nothing_is_close(library, state, api, tmp_path):
    file = write_jsonl(tmp_path / "cake.jsonl", [{"abstract": CAKE}])
    for found in (library.search(CAKE), *map(library.recommend, (CAKE, {"abstract": CAKE}))):
        assert (found, found.total, found.nothing_close) == ([], 0, True)
    answers = [api.ask("search", q=CAKE), api.ask("recommend", {"abstract": CAKE})]
    answers += printed(state, "recommend", file)
    assert [(one["results"], one["nothing_close"]) for one in answers] == 3 * [([], True)]
    assert "Nothing in the library is close" in run(state, "recommend", file)


def test_a_text_on_the_subject_or_with_a_known_reference_gets_its_answer(library):
    drafts = [{"title": paper["title"], "abstract": paper["abstract"]} for paper in UNSEEN[:20]]
    drafts += [{"title": "Why young pulsars glitch"}, {"title": CAKE, "references": ["pulsars"]}]
    assert all(library.recommend(draft, 1) for draft in drafts)


def test_texts_get_the_vectors_of_drafts_in_their_order(library):
    texts = ["galaxy orbit", PAPERS[1]["title"], "galaxy orbit", "", "xylophone"]
    vectors = library.encode(iter(texts))
    inferred = library.infer([{"id": n, "title": text} for n, text in enumerate(texts[:3])])
    np.testing.assert_allclose(vectors[:3], inferred.vectors, atol=1e-6)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), [1, 1, 1, 0, 0], atol=1e-6)
    np.testing.assert_allclose(library.encode(texts[1]), vectors[1], atol=1e-6)
    drafts = [{"id": "same", "title": text} for text in texts[:3]]
    np.testing.assert_allclose(library.encode(drafts), vectors[:3], atol=1e-6)
    assert library.encode([]).shape == (0, 100)


def test_what_is_no_text_or_no_file_is_named(library):
    with pytest.raises(P2VError, match="Text 2 is nan"):
        library.encode(["galaxy", float("nan")])
    with pytest.raises(P2VError, match="`encode` texts"):
        library.infer(["graph layout"])


def test_the_command_and_http_encode_batches_too(library, state, api, tmp_path):
    texts = ["galaxy orbit", "", PAPERS[1]["title"], "galaxy orbit"]
    (file := tmp_path / "texts.txt").write_text("\n".join(texts))
    lines = printed(state, "encode", file, "--out", tmp_path / "vectors.npz")
    served = api.ask("encode", {"texts": [*texts[:3], {"title": texts[3]}]})
    with np.load(tmp_path / "vectors.npz") as saved:
        for vectors in (saved["vectors"], [line["vector"] for line in lines], served["vectors"]):
            np.testing.assert_allclose(vectors, library.encode(texts), atol=1e-6)
    assert "more than 1,000" in api.ask("encode", {"texts": 1001 * [""]}, status=422)["detail"]


def test_a_text_in_the_librarys_own_language_is_close(tmp_path):
    places = ["ciudades", "montañas", "iglesias", "canteras", "murallas", "fuentes"]
    plants = ["musgos", "líquenes", "helechos", "hongos", "algas"]
    title = "Las comunidades de los {} que crecen sobre las piedras antiguas de las {}".format
    papers = [{"id": n, "title": title(plants[n % 5], places[n % 6])} for n in range(120)]
    (library := P2V(tmp_path, threads=1, effort=0.01)).train(papers)
    assert library.recommend(title("musgos", "ciudades"))


def test_an_embedding_near_some_papers_outweighs_foreign_words(tmp_path):
    topics = sorted({*TOPIC.values()})
    axes = {topic: [1.0, *(float(topic == one) for one in topics)] for topic in topics}
    library = P2V(tmp_path, threads=1, effort=0.01)
    library.train([paper | {"embedding": axes[paper["venue"]]} for paper in PAPERS[:150]])
    assert library.recommend({"title": CAKE, "embedding": axes[topics[0]]})
    assert library.recommend({"title": CAKE, "embedding": [-1, *6 * [0]]}).nothing_close
