"""The words and phrases that a paper shares with a query, and that tell a reader most.

- Words that follow each other in both texts are named together, as in "large N limit".
- The first part of a compound, such as "anti" in "anti-brane", is not named alone.
- A word counts less if it only leads up to one that is not shared, as "large" does in "large mass".
- Titles name subjects, so a word counts less if the library's titles avoid it, as with "recently".
- A word that names no subject, such as "various" or "II", is named only within a phrase.
"""

import re
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice, pairwise, product
from typing import Any, NamedTuple

import numpy as np

from p2v_stream.events.stemming import ENGLISH, GENERAL_WORDS, stop_words
from p2v_stream.events.text import tokenise, without_markup, word_spans
from p2v_stream.indexes.neighbour_sums import look_up
from p2v_stream.indexes.terms import hashes_of, occurrences
from p2v_stream.library.analyser import Analyser
from p2v_stream.library.corpus import Corpus
from p2v_stream.library.term_statistics import counts_of, idf
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import Counts, Rows, Weights, as_rows

TERMS_NAMED, LONGEST_PHRASE = 3, 4  # in words
MOST_TOKENS, MOST_CHARACTERS = 300, 5000  # of each text
MOST_TEXTS = 50  # of a query, that are read for phrases
SHARE_OF_THE_BEST = 0.25  # of its weight, which another term needs
SHARE_OF_A_MODIFIER = 0.2
PAPERS_SAMPLED, PRIOR_TITLES = 1000, 0.2

_WORD = re.compile(r"[^\W_]+")
_WITHIN_A_PHRASE = re.compile(r"\s+|[-\u2010\u2013]|\s\$?[A-Z]\$?\s")
_NEXT_WORD = re.compile(r"\s\$?([^\W\d_]+)")
_LETTER = re.compile(r"\b[A-Z]\b")
_HYPHEN = re.compile(r"[-\u2010]\w")
_NAME = re.compile(r"(?<=[a-z,][-\s])[A-Z][a-z]+")  # a capital within a sentence

_Key = tuple[int | str, ...]


class _Word(NamedTuple):
    stem: int  # its hash
    start: int
    end: int


def text_of(record: Mapping[str, Any], analyser: Analyser) -> str:
    title, abstract = without_markup(record.get("title") or ""), record.get("abstract") or ""
    parts = title, *(record.get("keywords") or ()), analyser.content(abstract)
    return "; ".join(filter(None, parts))[:MOST_CHARACTERS]


def shared_terms(
    snapshot: Snapshot, words: Rows, texts: Iterable[str], rows: Rows
) -> Iterator[list[str]]:
    """For each paper, as it writes them. The query has these word hashes, and these texts."""
    analyser, asked = snapshot.library.analyser, {*words.tolist()}
    languages = (*analyser.languages(),)
    phrases = {
        key
        for text in islice(texts, MOST_TEXTS)
        for key in _phrases_in(text, _words_in(text, languages, asked))
    }
    for row, (weights, central) in zip(rows.tolist(), _weights(snapshot, words, rows), strict=True):
        record = snapshot.catalogue[row]
        text = text_of(record, analyser)
        terms = _terms(text, _words_in(text, languages, weights), phrases)
        # A word in passing, such as a publisher's name, is given only if there is no other.
        terms = [term for term in terms if any(word.stem in central for word in term)] or terms
        chosen = _best(text, terms, weights, stop_words(analyser.language(row) or ENGLISH))
        names = {*_NAME.findall(record.get("abstract", ""))}
        yield [_written(text[term[0].start : term[-1].end], names) for term in chosen]


def _weights(
    snapshot: Snapshot, words: Rows, rows: Rows
) -> Iterator[tuple[dict[int, float], set[int]]]:
    """Of each paper's shared stems, and those that either text repeats or has in its title.

    A stem weighs more the more both texts use it, and the rarer it is elsewhere.
    """
    corpus, (asked, times_asked) = snapshot.corpus, np.unique(words, return_counts=True)
    texts, every_token = occurrences(corpus, rows, MOST_TOKENS)
    in_titles = _use_in_titles(corpus, every_token)
    for place in range(len(rows)):
        own = texts == place
        tokens, firsts, times = np.unique(every_token[own], return_index=True, return_counts=True)
        seen = counts_of(corpus, tokens)
        hashes = hashes_of(corpus, as_rows(tokens))
        in_query = look_up(asked, times_asked, hashes)
        weights = np.log1p(times) * np.log1p(in_query) * idf(seen, snapshot.ids.n_papers) ** 2
        weights = weights * in_titles[own][firsts]
        shared = zip(hashes[weights > 0].tolist(), weights[weights > 0].tolist(), strict=True)
        yield dict(shared), {*hashes[(times > 1) | (in_query > 1)].tolist()}


def _use_in_titles(corpus: Corpus, tokens: Rows) -> Weights:
    """How often a sample's titles have each token, over how often they would by chance, up to 1."""
    n_rows = len(corpus.title_length_column.values)
    sample = as_rows(np.arange(0, n_rows, n_rows // PAPERS_SAMPLED + 1))
    n_tokens = corpus.tokens.lengths(sample).sum()
    everywhere, titles = np.split(occurrences(corpus, sample)[1], [n_tokens])

    def counts(among: Rows) -> Counts:
        ordered = np.sort(among)
        return ordered.searchsorted(tokens, "right") - ordered.searchsorted(tokens)

    expected = counts(everywhere) * len(titles) / max(n_tokens, 1)
    shares: Weights = np.minimum((counts(titles) + PRIOR_TITLES) / (expected + PRIOR_TITLES), 1)
    return shares


def _words_in(text: str, languages: tuple[str, ...], among: Container[int]) -> list[_Word]:
    """Each word that is among these stems in one of the languages."""
    words = []
    for start, end in word_spans(text):
        for stem in _stems(text[start:end], languages):
            if stem in among:
                words.append(_Word(stem, start, end))
                break
    return words


@lru_cache(maxsize=1 << 14)
def _stems(word: str, languages: tuple[str, ...]) -> list[int]:
    stems: list[int] = Corpus.hashes(t for one in languages for t in tokenise(word, one)).tolist()
    return stems


def _phrases_in(text: str, words: list[_Word]) -> Iterator[_Key]:
    run: list[_Word] = []
    for before, word in pairwise(words):
        run = [*(run[1 - LONGEST_PHRASE :] or [before]), word] * _are_next(text, before, word)
        yield from (_key(text, run[start:]) for start in range(len(run) - 1))


def _are_next(text: str, before: _Word, word: _Word) -> bool:
    """Pairs of characters, in a script with no spaces, overlap."""
    return word.start < before.end or bool(_WITHIN_A_PHRASE.fullmatch(text, before.end, word.start))


def _key(text: str, term: list[_Word]) -> _Key:
    """The stems, and any single letters between them."""
    return *(word.stem for word in term), *_LETTER.findall(text, term[0].start, term[-1].end)


def _terms(text: str, words: list[_Word], phrases: set[_Key]) -> list[list[_Word]]:
    terms = [[word] for word in words[:1]]
    for before, word in pairwise(words):
        if _are_next(text, before, word) and _key(text, [*terms[-1], word]) in phrases:
            terms[-1].append(word)
        else:
            terms.append([word])
    return [term for term in terms if _tells(text, term)]


def _tells(text: str, term: list[_Word]) -> bool:
    if len(term) == 1 and _HYPHEN.match(text, term[0].end):
        return False
    return any(text[word.start : word.end].lower() not in GENERAL_WORDS for word in term)


def _best(
    text: str, terms: list[list[_Word]], weights: dict[int, float], small: Container[str]
) -> list[list[_Word]]:
    """In the text's order, with no word twice."""

    def weight(term: list[_Word]) -> float:
        following = _NEXT_WORD.match(text, term[-1].end)
        if len(term) == 1 and following and following[1].lower() not in small:
            return SHARE_OF_A_MODIFIER * weights[term[0].stem]
        return sum(weights[stem] for stem in {word.stem for word in term})

    chosen: list[list[_Word]] = []
    for term in sorted(terms, key=weight, reverse=True):
        named = (word for other in chosen for word in other)
        if not any(
            a.stem == b.stem or (a.start < b.end and b.start < a.end)
            for a, b in product(term, named)
        ):
            chosen.append(term)
        if len(chosen) == TERMS_NAMED:
            break
    strong = (term for term in chosen if weight(term) >= SHARE_OF_THE_BEST * weight(chosen[0]))
    return sorted(strong, key=lambda term: term[0].start)


def _written(term: str, names: set[str]) -> str:
    """Without the capitals that a word has only in a title or at a sentence's start."""

    def cased(word: re.Match[str]) -> str:
        return word[0].lower() if word[0][1:].islower() and word[0] not in names else word[0]

    return _WORD.sub(cased, " ".join(term.replace("$", "").split()))
