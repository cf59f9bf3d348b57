"""The fields of one event as tokens, each in its own language."""

from p2v_stream.events.detection import UNKNOWN, language_of
from p2v_stream.events.filler import without_filler
from p2v_stream.events.stemming import ENGLISH
from p2v_stream.events.text import tokenise, without_markup

Tokens = dict[str, list[str]]  # by field


def analyse(texts: dict[str, str], stated: str | None = None) -> tuple[Tokens, str]:
    """The tokens, and the language: one other than English, if any field has one.

    >>> analyse({"title": "Muros", "abstract": "El musgo de los muros. © 2020 Fern Press"})
    ({'title': ['mur'], 'abstract': ['musg', 'mur']}, 'es')
    """
    if "abstract" in texts:
        texts = texts | {"abstract": without_filler(without_markup(texts["abstract"]))}
    told = {field: language_of(text, stated) for field, text in texts.items() if text}
    usual = told.get("abstract") or told.get("title") or ENGLISH  # for a field that does not tell
    tokens = {field: tokenise(text, told.get(field) or usual) for field, text in texts.items()}
    return tokens, max(told.values(), key=lambda one: (one != UNKNOWN, one != ENGLISH), default="")
