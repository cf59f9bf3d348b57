"""An alert as a reader gets it: the paper, and why it matched."""

import datetime
from typing import TypedDict

import numpy as np

from p2v_stream.alerts.profiles import Profile
from p2v_stream.answers.reasons import most_alike, most_like
from p2v_stream.events.text import word_spans
from p2v_stream.model.model import Model
from p2v_stream.storage.arrays import as_rows

WORDS_SHOWN, CHARACTERS_READ = 4, 3000
LONGEST_TITLE = 2000  # an alert that is too large for Kafka would hold up all later ones


class Alert(TypedDict):
    """A new paper that matched an interest.

    Attributes
    ----------
    interest
        The interest's name.
    id, title
        The paper's canonical id, and its title if it has one, cut at 2,000 characters.
    score
        Higher is a closer match. Scores compare only within one interest.
    why
        The reasons, in words.
    time
        When it matched, in ISO 8601.
    """

    interest: str
    id: str
    score: float
    title: str | None
    why: list[str]
    time: str


class Reasons:
    """What one paper has in common with any interest."""

    def __init__(self, model: Model, row: int) -> None:
        self._model, self._rows, library = model, as_rows([row]), model.library
        self._id, record = library.ids.names[row], library.catalogue[row]
        self._title = record.get("title", "")[:LONGEST_TITLE] or None
        self._references = {*library.graph.live.references[row]}
        abstract = library.analyser.content(record.get("abstract", ""))
        text = " ".join([self._title or "", *record.get("keywords", ()), abstract])
        self._words: dict[int, str] = {}  # as the paper first spells each stem
        for word in dict.fromkeys(text[a:b] for a, b in word_spans(text[:CHARACTERS_READ])):
            for stems in library.analyser.readings(word):
                if len(stems) == 1:
                    self._words.setdefault(int(library.corpus.hashes(stems)[0]), word.lower())

    def alert(self, profile: Profile, score: float, time: float) -> Alert:
        moment = datetime.datetime.fromtimestamp(time, datetime.UTC).isoformat(timespec="seconds")
        name, why = profile.interest.name, self._why(profile)
        return Alert(
            interest=name, id=self._id, score=score, title=self._title, why=why, time=moment
        )

    def _why(self, profile: Profile) -> list[str]:
        model, library, why = self._model, self._model.library, []
        seeds = [row for row in map(library.ids.find_paper, profile.seeds) if row is not None]
        if cited := [seed for seed in seeds if seed in self._references]:
            title = library.catalogue[cited[0]].get("title") or library.ids.names[cited[0]]
            others = f" and {len(cited) - 1} more of your papers" * (len(cited) > 1)
            why.append(f"cites “{title[:200]}”{others}")
        theirs = library.graph.live.references.items(np.array(seeds, np.int32)).tolist()
        if shared := len(self._references.intersection(theirs)):
            why.append(f"shares {shared} reference{'s' * (shared > 1)} with your papers")
        [vector] = model.published(self._rows)
        target = max(profile.targets, key=lambda one: one.vector @ vector)
        hashes = target.hashes[target.weights > 0].tolist()
        if words := [self._words[one] for one in hashes if one in self._words]:
            why.append(f"uses the word{'s' * (len(words) > 1)} {', '.join(words[:WORDS_SHOWN])}")
        if (
            len(seeds) > 1
            and (seed := most_alike(model, as_rows(seeds), self._rows)[0]) is not None
        ):
            why.append(most_like(library, seed))
        return why or [f"is on a subject close to your {'papers' if seeds else 'text'}"]
