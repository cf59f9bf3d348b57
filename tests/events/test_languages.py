"""Texts in other languages than English, with no model."""

import json
import shutil
from pathlib import Path

import pytest

from p2v_stream import P2V
from p2v_stream.events.analysis import analyse
from p2v_stream.events.delta import Delta
from p2v_stream.events.detection import language_of
from p2v_stream.events.stemming import STEMMED, stem
from p2v_stream.events.text import tokenise
from p2v_stream.indexes.full_text.index import FullText
from p2v_stream.settings import Settings
from p2v_stream.state.folder import StateFolder
from tests.helpers import PAPERS, deltas, library_of

TESTS = Path(__file__).parents[1]
MISREAD = TESTS / "events" / "texts"
MIXED = MISREAD / "stop-words-es-de.jsonl"
SPANISH = {"id": "es", "title": "El musgo de los muros en las ciudades"}


def trained(folder, source):
    (library := P2V(folder, threads=1, effort=0.1)).train(source)
    return library


def has_words(library, paper, words):
    tokens, corpus = library.corpus.tokens[library.ids.find(paper)], library.corpus
    hashes = [corpus.word_hashes.values[one] if one >= 0 else one for one in tokens]
    return hashes == corpus.hashes(words.split()).tolist()


def reasons_for(library, paper, title):
    return next(one["why"] for one in library.recommend({"title": title}) if one["id"] == paper)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("mixed"), MIXED)


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("scripts"), MISREAD / "search-scripts.jsonl")


@pytest.mark.parametrize(
    ("text", "stated", "language"),
    [
        ("Les réseaux de neurones", None, "fr"),
        ("Les réseaux de neurones", "en", "fr"),
        ("Учёт тепла в жилых домах", None, "ru"),
        ("Moss\x00 \ufffe\x92 på norra väggar och tak", None, "sv"),
        ("Mosi vex á veggjum sem snúa í norður og það er vegna þess að þar er raki", None, "is"),
        ("Muros", "pt-BR", "pt"),
        ("Moss grows on the walls", "de", "en"),
        ("Moss growth", "ru", "en"),
        ("De Sitter vacua", None, ""),
        ("Kähler manifolds", None, ""),
    ],
)
def test_the_language_of_a_text(text, stated, language):
    assert language_of(text, stated) == language


def test_jargon_passes_for_no_other_language():
    assert {language_of(paper["abstract"]) for paper in PAPERS} <= {"", "en"}


def test_each_of_snowballs_languages_has_its_stemmer():
    assert {stem("x", language) for language in STEMMED} == {"x"}


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("pt", "a educação", "as educações"),
        ("de", "die Häuser", "dem Haus"),
        ("ru", "учёт сетей", "учет и сети"),
        ("ru", "сети transformers", "сетей transformer"),
        ("ar", "الْإِدَارَة", "في الاداره"),
        ("he", "שָׁלוֹם", "שלום"),
        ("tr", "İSTANBUL kuşlar\u0131", "istanbul kuşlar"),
        ("is", "mosi og veggir sem", "mosi við veggir"),
        ("zh", "水稻的产量", "水稻 产量"),
    ],
)
def test_forms_of_a_word_are_one_token(language, one, other):
    assert tokenise(one, language) == tokenise(other, language) != []


def test_a_title_and_its_abstract_may_differ_in_language():
    tokens, language = analyse({"title": SPANISH["title"], "abstract": "Moss of the cities"})
    assert (tokens["title"], tokens["abstract"]) == (["musg", "mur", "ciudad"], ["moss", "citi"])
    assert language == "es"


def test_stop_words_relate_no_papers(mixed):
    assert mixed.similar("s0")[0]["id"] == "s2"
    assert mixed.similar("s4")[0]["id"] == "s6"
    said = " ".join(why for one in ("s0", "s4") for r in mixed.similar(one) for why in r["why"])
    assert "“musgo”" in said
    assert not {"de", "los", "las", "der", "die"} & {*said.replace("“", " ").lower().split()}


def test_a_short_query_is_read_in_the_librarys_languages(mixed):
    assert mixed.recommend("ladrillos")[0]["id"] == "s2"


@pytest.mark.parametrize(
    ("query", "found"),
    [
        *zip("铅茶猫", ["zh2", "zh3", "ja3"], strict=True),
        *[("水稻", "zh1"), ("الادارة", "ar1"), ("تعليم", "ar2"), ("שלום", "he1")],
        *[("учет", "ru1"), ("Елкин", "ru1"), ("нейронная сеть", "ru2"), ("Straßenbaum", "de1")],
    ],
)
def test_each_script_is_searched(scripts, query, found):
    assert [one["id"] for one in scripts.search(query)][:1] == [found]


@pytest.mark.parametrize(
    ("query", "found"),
    [("ofreció", "s1"), ("Dorf", "s5"), ("el dolor de las rodillas", "s3"), ("Mauer", "s4")],
)
def test_a_search_finds_other_forms_without_naming_its_language(query, found):
    library = library_of(map(json.loads, MIXED.read_text().splitlines()))
    matches = FullText(library, None).search(query)
    assert (matches.corrected, matches.is_partial) == (None, False)
    assert matches.rows.tolist() == [library.ids.find(found)]


def test_a_reason_names_chinese_words(tmp_path):
    [nearest] = trained(tmp_path, MISREAD / "chinese-reasons.jsonl").similar("z0", k=1)
    assert nearest["why"] == ["shares the words “干旱” and “水稻”"]


def test_a_correction_is_read_with_the_rest_of_its_record():
    library = library_of([{"id": "a", "title": "Muros"}, {"id": "a", "language": "es"}])
    assert has_words(library, "a", "mur")
    library.apply(deltas([{"id": "a", "title": "Ciudades"}]))
    assert has_words(library, "a", "ciudad")


def test_an_older_workers_tokens_are_made_again():
    library = library_of([])
    library.apply([Delta.model_validate({"event": SPANISH, "tokens": {"title": ["el", "de"]}})])
    assert has_words(library, "es", "musg mur ciudad")


def test_a_library_of_format_2_keeps_its_words_until_it_is_rebuilt(tmp_path):
    folder = shutil.copytree(TESTS / "promises" / "format-2", tmp_path / "state")
    citation = {
        "citing": "synthetic-3",
        "cited": "synthetic-1",
        "context": "Los tejados de las casas",
    }
    library = trained(folder, [SPANISH, citation])
    before = StateFolder(folder).load(Settings()).engine.library
    assert has_words(before, "es", "el musgo de los muro en las ciudad")
    assert reasons_for(library, "es", "musgo") == ["shares the word “musgo”"]

    assert library.rebuild(accept_worse=True)["taken"]
    after = StateFolder(folder).load(Settings()).engine.library
    assert has_words(after, "es", "musg mur ciudad")
    assert (before.corpus.has("los"), after.corpus.has("los")) == (True, False)
    assert [*map(after.record, range(len(after.ids)))] == [
        *map(before.record, range(len(after.ids)))
    ]
    assert reasons_for(library, "es", "muro") == ["shares the word “muros”"]
