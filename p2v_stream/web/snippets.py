"""A search result's title and a piece of its abstract, as trees with the query's words marked."""

from dataclasses import dataclass
from itertools import groupby, pairwise

import regex

from p2v_stream.indexes.full_text.query import MOST_WORDS
from p2v_stream.indexes.full_text.words import STOP_WORDS, stem, words_of
from p2v_stream.web.formulas import LONGEST_TEXT, Node, typeset

LENGTH, LONGEST_LEAD = 150, 60  # characters: of a snippet, and before its first marked word

# In a script with no spaces, each character is a piece.
_PIECE = regex.compile(r"(?V1s)[\w--[_\p{lb=ID}\p{lb=SA}]]{1,40}|\s+|.")
_JOINERS = {" ", "=", "-", "\u2010", "\u2013"}
_SENTENCE_ENDS = {".", "?", "!"}


@dataclass
class _Piece:
    """A word, a formula or what stands between them. `found` holds the query's stems in it."""

    node: Node
    text: str
    found: frozenset[str] = frozenset()


class Highlighter:
    """A letter, a number or a stop word is marked only beside its neighbour in the query."""

    def __init__(self, query: str) -> None:
        words = _words(query)[:MOST_WORDS]
        self._pairs = {*pairwise(map(stem, words))}
        alone = [word for word in words if _stands_alone(word)] if len(words) > 1 else words
        joined = (a + b for a, b in pairwise(words) if not {a, b} & STOP_WORDS)
        self._stems = {*map(stem, alone), *map(stem, joined)}  # "space time" finds "spacetime"

    def title(self, text: str) -> list[Node]:
        """
        >>> Highlighter("K theory").title("K-theories of K")
        [('mark', {}, ['K-theories']), ' of K']
        """
        return _tree(self._pieces(text))

    def snippet(self, text: str) -> list[Node]:
        """The part that has the most of the query's words, or else the start."""
        pieces = self._pieces(text)
        starts = sorted({0, *(_start(pieces, at) for at, one in enumerate(pieces) if one.found)})

        def n_found(start: int) -> int:
            return len(set().union(*(one.found for one in pieces[start : _end(pieces, start)])))

        start = max(starts, key=n_found)
        end = _end(pieces, start)
        return [
            *["…\xa0"] * (start > 0),
            *_tree(pieces[start:end]),
            *["\xa0…"] * (end < len(pieces)),
        ]

    def _pieces(self, text: str) -> list[_Piece]:
        pieces = [
            _Piece(part, _text_of(part))
            for node in typeset(text[:LONGEST_TEXT])
            for part in (_PIECE.findall(node) if isinstance(node, str) else [node])
        ]
        words = [(piece, word) for piece in pieces for word in _words(piece.text)]
        for piece, word in words:
            piece.found |= self._stems & {stem(word)}
        for (first, a), (second, b) in pairwise(words):
            is_pair = (stem(a), stem(b)) in self._pairs and not {a, b} <= STOP_WORDS
            if is_pair or (not {a, b} & STOP_WORDS and stem(a + b) in self._stems):
                first.found |= {stem(a)}
                second.found |= {stem(b)}
        for before, piece, after in zip(pieces, pieces[1:], pieces[2:], strict=False):
            if piece.text in _JOINERS and after.found:
                piece.found = before.found
        return pieces


def _words(text: str) -> list[str]:
    """Without "=", or a search for N=4 would mark the start of N=2."""
    return [word for word in words_of(text) if word != "="]


def _stands_alone(word: str) -> bool:
    return len(word) > 1 and word.isalpha() and word not in STOP_WORDS


def _text_of(node: Node) -> str:
    return node if isinstance(node, str) else "".join(map(_text_of, node[2]))


def _start(pieces: list[_Piece], marked: int) -> int:
    """Of this piece's sentence if that is near, or else of a word some way before it."""
    start, lead = marked, 0
    for at in range(marked, 0, -1):
        if pieces[at - 1].text.isspace():
            if pieces[at - 2].text in _SENTENCE_ENDS:
                return at
            start = at
        if (lead := lead + len(pieces[at - 1].text)) > LONGEST_LEAD:
            return start
    return 0


def _end(pieces: list[_Piece], start: int) -> int:
    """At a space, where the text has one."""
    length = 0
    for at in range(start, len(pieces)):
        if length > LENGTH and (pieces[at].text.isspace() or length > LENGTH + LONGEST_LEAD):
            return at
        length += len(pieces[at].text)
    return len(pieces)


def _tree(pieces: list[_Piece]) -> list[Node]:
    tree: list[Node] = []
    for is_marked, run in groupby(pieces, lambda piece: bool(piece.found)):
        nodes: list[Node] = []
        for is_text, some in groupby(run, lambda piece: isinstance(piece.node, str)):
            parts = [one.node for one in some]
            nodes += ["".join(map(_text_of, parts))] if is_text else parts
        tree += [("mark", {}, nodes)] if is_marked else nodes
    return tree
