"""What a library's acronyms stand for. The index says which papers to read for that."""

import re
from collections import Counter

from p2v_stream.indexes.full_text.definitions import acronym_key, definitions_in, long_form_key
from p2v_stream.indexes.full_text.lexicon import Lexicon
from p2v_stream.indexes.full_text.positions import prose_of
from p2v_stream.indexes.full_text.words import Words
from p2v_stream.library.catalogue import Catalogue

PAPERS_READ = 12
LEAST_SHARE = 0.25  # of an acronym's definitions, for one of its meanings to count


class Acronyms:
    """It remembers what it has read, and so serves only until the library changes."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._long_forms: dict[str, list[Words]] = {}
        self._acronyms: dict[str, list[str]] = {}

    def long_forms(self, acronym: str, lexicon: Lexicon) -> list[Words]:
        """The commonest first. It has none if the library mostly uses it as a word, like "care"."""
        if acronym not in self._long_forms:
            texts = self._texts(acronym_key(acronym), lexicon)
            forms = [long for t in texts for short, long in definitions_in(t) if short == acronym]
            by_key = {long_form_key(form): form for form in forms}
            counts = Counter(map(long_form_key, forms)).most_common()
            common = [by_key[key] for key, count in counts if count >= LEAST_SHARE * len(forms)]
            self._long_forms[acronym] = common if self._has_capitals(acronym, lexicon) else []
        return self._long_forms[acronym]

    def standing_for(self, key: str, lexicon: Lexicon) -> list[str]:
        """The acronyms whose commonest meaning is the long form with this key."""
        if key not in self._acronyms:
            found = (pair for text in self._texts(key, lexicon) for pair in definitions_in(text))
            defined = {short for short, long in found if long_form_key(long) == key}
            self._acronyms[key] = [
                acronym
                for acronym in sorted(defined)
                if key in map(long_form_key, self.long_forms(acronym, lexicon)[:1])
            ]
        return self._acronyms[key]

    def _has_capitals(self, acronym: str, lexicon: Lexicon) -> bool:
        written = re.compile(rf"\b(?![A-Za-z][a-z]*\b)(?i:{acronym})(?![a-rt-z])")
        texts = self._texts(acronym, lexicon)
        return 2 * sum(bool(written.search(text)) for text in texts) >= len(texts)

    def _texts(self, word: str, lexicon: Lexicon) -> list[str]:
        rows = lexicon.holders(word)
        return [prose_of(self._catalogue[row]) for row in rows[:: len(rows) // PAPERS_READ + 1]]
