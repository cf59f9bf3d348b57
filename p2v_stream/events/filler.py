"""What stands in an abstract and is plainly no content: a placeholder, or a copyright notice.

These rules need no library, so they hold from the first paper. `library/boilerplate.py` learns
the rest.
"""

import re

import regex

LONGEST_PLACEHOLDER = 120  # characters
WORDS_OF_PROSE = 4

# A placeholder says that something is lacking, and has no words but those and the others.
_LACKING = """
no not na nan none null nil without missing unavailable unknown empty tba tbd sin sem pas non aucun
kein keine nicht ohne geen niet senza nessun brak нет отсутствует 无 暂无 无摘要 暂无摘要 なし
"""
_OTHERS = """
abstract abstracts summary description text available provided applicable given supplied found
required needed yet currently a an the this is was has have does there for article paper item
record work document entry chapter letter editorial resumen resumo résumé riassunto zusammenfassung
samenvatting streszczenia аннотация аннотации disponible disponibile disponível verfügbar vorhanden
beschikbaar de hay não 摘要
"""
_LACK, _WORDS = frozenset(_LACKING.split()), frozenset((_LACKING + _OTHERS).split())
_LETTERS = re.compile(r"[^\W\d_]+")

# A notice has © or, near an end of the abstract, one of these. That is far quicker to tell.
_SIGNS = (
    "ⓒ",
    "(C) ",
    "(c) ",
    "yright",
    "ights ",
    "Published",
    "icense",
    "ccess ",
    "[ABS",
    "YRIGHT",
)
_HEAD, _TAIL = 40, 600  # characters
_NOTICE = re.compile(
    r"(?:Crown )?(?:(?:Copyright|COPYRIGHT):? ?)?"
    r"(?:(?<!\w)[©ⓒ]|(?<=ight)©|©(?= ?\d{4})|\([cC]\) (?=(?:19|20)\d\d\b))"
    r"|(?:Copyright|COPYRIGHT):? (?:\d{4}|\([cC]\)|of .{1,300} is the property of )"
    r"|\(Psyc(?i:info) Database Record|\[ABSTRACT FROM|All [Rr]ights [Rr]eserved"
    r"|^(?:Published by|Licensee) [A-Z]"
    r"|^This (?:is an [Oo]pen.[Aa]ccess article"
    r"|(?:article|work) is (?:protected by copyright|licensed under))"
)
_LEGAL = re.compile(
    r"(?i)copyright|licen[cs]|rights? reserved|publish|permission|creative ?commons|open.access"
    r"|on behalf of|trading as|re-?use|responsibility of|abridged|accuracy of the copy|e-?mail"
)
_PROSE_WORD = regex.compile(r"(?<![\w/.])\p{Ll}{3,}|\p{Lo}{4}")
_SMALL_WORDS = frozenset({"and", "the", "for", "author", "authors", "part", "und", "der", "des"})
_START_OF_PROSE = regex.compile(r"(?r)\p{Lu}\p{Ll}*")
_SENTENCE_BREAK = regex.compile(r"(?<=[.!?])\s+(?=[^\p{Ll}\s])|(?<=[。\uff01\uff1f])(?=.)")


def without_filler(abstract: str) -> str:
    """It must have no markup.

    >>> without_filler("Moss grows. © 2021 Fern Press Ltd. All rights reserved.")
    'Moss grows.'
    >>> without_filler("© 2016 Fern Press LtdWe grow moss on damp walls."), without_filler("[N/A]")
    ('We grow moss on damp walls.', '')
    """
    ends = abstract[:_HEAD] + abstract[-_TAIL:]
    if signs := [sign for sign in _SIGNS if sign in ends] + ["©"] * ("©" in abstract):
        start = abstract.rfind(". ", 0, max(min(map(abstract.find, signs)), 0)) + 1
        abstract = f"{abstract[:start]} {_without_notices(abstract[start:].strip())}".strip()
    return "" if len(abstract) <= LONGEST_PLACEHOLDER and _is_placeholder(abstract) else abstract


def _is_placeholder(text: str) -> bool:
    words = {*_LETTERS.findall(text.lower().replace("n/a", "na").replace("n.a", "na"))}
    return words <= {"abstract"} or (words <= _WORDS and not _LACK.isdisjoint(words))


def _without_notices(abstract: str) -> str:
    """A notice goes on until a sentence reads as prose."""
    kept, is_in_notice, has_notice = [], False, False
    for sentence in _SENTENCE_BREAK.split(abstract):
        if notice := _NOTICE.search(sentence):
            rest = sentence[notice.start() :]
            prose = _prose_in(rest)
            # Some exports leave no full stop between an opening notice and the abstract.
            start = prose and _START_OF_PROSE.search(rest, 0, prose.start())
            after = rest[start.start() if start else 0 :] if prose else ""
            kept += [sentence[: notice.start()].rstrip(" (["), after]
            is_in_notice, has_notice = not prose, True
        elif not is_in_notice or _prose_in(sentence):
            kept.append(sentence)
            is_in_notice = False
    return " ".join(filter(None, kept)) if has_notice else abstract


def _prose_in(sentence: str) -> regex.Match[str] | None:
    """Its first word in lower case, unless it is mostly names or speaks of rights."""
    words = [word for word in _PROSE_WORD.finditer(sentence) if word[0] not in _SMALL_WORDS]
    return words[0] if len(words) >= WORDS_OF_PROSE and not _LEGAL.search(sentence) else None
