"""Queries with OR, AND, NOT, a leading minus, a trailing * and brackets.

OR binds more tightly than AND, so `moss OR lichen walls` asks for walls and one of the other two.
"""

import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import islice

import numpy as np

from p2v_stream.indexes.full_text.query import MOST_WORDS, QUOTED, BadQuery
from p2v_stream.indexes.full_text.words import STOP_WORDS, words_of
from p2v_stream.storage.arrays import Rows, Vectors, as_rows

Scored = tuple[Rows, Vectors]  # in the order of the rows

OPERATORS = frozenset({"OR", "AND", "NOT"})
_TOKEN = re.compile(rf"(?:{QUOTED.pattern}|\S)+", re.DOTALL)
# Not the minus of `spin -1/2` or `-review-`, nor the star of `A*` or `N=1*`.
_MINUS = re.compile(r"""[-\u2212](?!.*-$)(?=[^\W\d_]|["“„«(](?!\d))""")
_PREFIX = re.compile(r"""[^\W\d_]{2}\*["”“»]?[,;]?$""")


@dataclass(frozen=True)
class AnyOf:
    choices: tuple["Expression", ...]


@dataclass(frozen=True)
class AllOf:
    wanted: tuple["Expression", ...]
    unwanted: tuple["Expression", ...] = ()


Expression = str | AnyOf | AllOf


def expression_of(text: str) -> Expression | None:
    """None for a text with no operator. An operator with nothing to act on is ignored."""
    tokens = deque(islice(_tokens(text), 3 * MOST_WORDS))
    is_in_capitals = sum(map(str.isupper, text)) > 4 * (sum(map(str.islower, text)) + 3)
    operators = OPERATORS - {"AND"} if is_in_capitals else OPERATORS  # as old titles are
    if operators.isdisjoint(tokens) and not any(map(is_prefix, tokens)):
        return None
    return _all_of(tokens)


def is_prefix(term: str) -> bool:
    return bool(_PREFIX.search(term))


def evaluate(expression: Expression, find: Callable[[str], Scored]) -> Scored:
    """`find` gives the papers that hold all of a text's words."""
    if isinstance(expression, str):
        return find(expression)
    if isinstance(expression, AnyOf):
        rows, scores, _ = _totals([evaluate(choice, find) for choice in expression.choices])
        return rows, scores
    if not expression.wanted:
        raise BadQuery("Say what to look for, as in `moss NOT lichen` or `moss OR lichen`.")
    rows, scores, counts = _totals([evaluate(part, find) for part in expression.wanted])
    unwanted = (evaluate(part, find)[0] for part in expression.unwanted)
    is_kept = counts == len(expression.wanted)
    is_kept &= np.isin(rows, reduce(np.union1d, unwanted, as_rows([])), invert=True)
    return rows[is_kept], scores[is_kept] / len(expression.wanted)


def _totals(parts: list[Scored]) -> tuple[Rows, Vectors, Rows]:
    """Each row of any part, the sum of its scores, and how many parts have it."""
    rows, scores = map(np.concatenate, zip(*parts, strict=True))
    distinct, places, counts = np.unique(rows, return_inverse=True, return_counts=True)
    return distinct, np.bincount(places, scores, len(distinct)).astype(np.float32), as_rows(counts)


def _tokens(text: str) -> Iterator[str]:
    """A bracket groups words unless it has its partner in the same word, as in `SU(2)`."""
    for found in _TOKEN.finditer(text):
        token = found[0]
        while True:
            if _MINUS.match(token) or token.startswith("NOT("):
                yield "NOT"
                token = token[3 if token.startswith("NOT(") else 1 :]
            elif token[:1] == "(" and (token.count("(") > token.count(")") or token[-2:] == "*)"):
                yield "("
                token = token[1:]
            else:
                break
        unpaired = max(token.count(")") - token.count("("), 0)
        n_closed = min(unpaired, len(token) - len(token.rstrip(")")))
        yield from filter(None, [token[: len(token) - n_closed], *")" * n_closed])


def _all_of(tokens: deque[str], is_in_brackets: bool = False) -> AllOf:
    wanted: list[Expression] = []
    unwanted: list[Expression] = []
    while tokens and not (is_in_brackets and tokens[0] == ")"):
        if tokens[0] in ("AND", "OR", ")"):
            tokens.popleft()
            continue
        side = wanted
        while tokens and tokens[0] == "NOT":
            tokens.popleft()
            side = unwanted if side is wanted else wanted
        side += _any_of(tokens)
    # Plain words are looked for together, as in a query with no operator.
    plain = [part for part in wanted if isinstance(part, str) and not is_prefix(part)]
    others = [part for part in wanted if part not in plain]
    are_small = others and STOP_WORDS.issuperset(words_of(" ".join(plain)))
    return AllOf((*others, *([" ".join(plain)] if plain and not are_small else [])), (*unwanted,))


def _any_of(tokens: deque[str]) -> list[Expression]:
    """One expression, or none if no operand comes next."""
    choices: list[Expression] = []
    while tokens and tokens[0] not in (*OPERATORS, ")"):
        if (token := tokens.popleft()) == "(":
            choices.append(_all_of(tokens, is_in_brackets=True))
            if tokens:
                tokens.popleft()
        else:
            choices.append(token)
        if not tokens or tokens[0] != "OR":
            break
        while tokens and tokens[0] == "OR":
            tokens.popleft()
        if tokens and tokens[0] == "NOT":
            choices.append(AllOf(()))  # it would be nearly every paper, and is refused
    return [AnyOf((*choices,))] if len(choices) > 1 else choices
