"""Types of work and parts of names, as the Citation Style Language (CSL) has them."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

# Each type, and what BibTeX, RIS, Zotero and the databases call it, without case or punctuation.
_TYPES = {
    "article-journal": "journalarticle journal jour jfull ejour inpr researcharticle letter note "
    "editorial editorialmaterial shortsurvey datapaper articleinpress reviewarticle comment "
    "commentary casereports earlyaccess lettertotheeditor",
    "article-magazine": "magazinearticle mgzn",
    "article-newspaper": "newspaperarticle news newsitem",
    "paper-conference": "conferencepaper inproceedings conference cpaper conf proceedingspaper "
    "proceedingsarticle conferenceproceedingsarticle proceeding meetingabstract "
    "conferenceabstract conferenceobject conferencecontribution",
    "chapter": "bookchapter chap echap inbook incollection booksection bookpart",
    "book": "ebook edbook editedbook monograph referencebook mvbook collection mvcollection "
    "proceedings conferenceproceedings",
    "thesis": "thes phdthesis mastersthesis dissertation doctoralthesis masterthesis "
    "bachelorthesis dissertationthesis",
    "report": "rprt techreport technicalreport workingpaper govdoc manual",
    "entry-encyclopedia": "encyc encyclopediaarticle referenceentry referenceworkentry inreference "
    "livingreferenceworkentry",
    "entry-dictionary": "dict dictionaryentry",
    "review-book": "bookreview",
    "dataset": "data dbase",
    "software": "comp computerprogram",
    "webpage": "elec web online www electronic",
    "post-weblog": "blog blogpost",
    "manuscript": "unpublished unpb manscpt",
    "patent": "pat",
    "standard": "stand",
    "pamphlet": "pamp booklet",
    "speech": "presentation slide",
    "document": "misc gen generic",
    # CSL has no word for these three, which decide what may be suggested.
    "preprint": "postedcontent",
    "erratum": "correction corrigendum publishederratum correctionaddition retraction "
    "retractionnotice retractionofpublication",
    "front-matter": "paratext journalissue journalvolume conferencereview",
}
_RARER = (
    "bill broadcast classic entry event figure graphic hearing interview legal_case legislation "
    "map motion_picture musical_score performance periodical personal_communication post "
    "regulation song treaty"
)
BEYOND_CSL = {
    "preprint": "article",
    "erratum": "article-journal",
    "front-matter": "article-journal",
}
LONGEST_TYPE = 200  # characters that are looked at

_OF_IEEE = re.compile(r"^[^;|]* (Conference|Journal|Chapter|Standard)s$")  # as in "IEEE Journals"
UNSPACED = re.compile(r"[\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")


def _folded(word: str) -> str:
    return re.sub(r"[\W_]+", "", word.casefold())


_TYPE_OF = {_folded(type): type for type in (*_TYPES, *_RARER.split())}
_TYPE_OF |= {word: type for type, words in _TYPES.items() for word in words.split()}
_TYPE_OF |= dict.fromkeys(("article", "review"), "article-journal")  # as all but CSL mean them


@lru_cache(maxsize=1 << 10)
def work_type(words: str) -> str | None:
    """The type that a source's words stand for. Of several, the one that says most.

    >>> work_type("Conference Paper"), work_type("Article; Book Chapter"), work_type("Poem")
    ('paper-conference', 'chapter', None)
    """
    listed = re.split("[;|]", _OF_IEEE.sub(r"\1", words[:LONGEST_TYPE]))
    types = [_TYPE_OF.get(_folded(word)) for word in listed]
    if "article-journal" in types:  # Web of Science's "Article; Proceedings Paper" is in a journal
        types = [type for type in types if type in ("chapter", "erratum", "preprint")]
        return next(iter(types), "article-journal")
    return next(filter(None, types), None)


def full_name(parts: Mapping[str, Any]) -> str:
    """
    >>> full_name({"family": "van Beta", "given": "A."})
    'A. van Beta'
    >>> full_name({"family": "林", "given": "小禾"})
    '林小禾'
    """
    given, family = parts.get("given") or "", parts.get("family") or ""
    if given and not given.isascii() and UNSPACED.fullmatch(family + given):
        return f"{family}{given}"
    words = (given, family, parts.get("suffix"))
    return parts.get("literal") or " ".join(filter(None, words))
