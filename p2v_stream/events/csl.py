"""Types of work and parts of names, as the Citation Style Language (CSL) has them."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

# Each type, and what BibTeX, RIS, Zotero and the databases call it, without case or punctuation.
_TYPES = {
    "article-journal": "journalarticle articles jour jfull ejour inpr researcharticle letter note "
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
    "document": "misc gen generic other",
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
TYPES = (*_TYPES, *_RARER.split())
LONGEST_TYPE = 200  # characters that are looked at

_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")


def _folded(word: str) -> str:
    return re.sub(r"[\W_]+", "", word.casefold())


_TYPE_OF = {_folded(type): type for type in TYPES}
_TYPE_OF |= {word: type for type, words in _TYPES.items() for word in words.split()}
_TYPE_OF |= dict.fromkeys(("article", "review"), "article-journal")  # as all but CSL mean them


@lru_cache(maxsize=1 << 10)
def work_type(words: str) -> str | None:
    """The type that a source's words stand for. Of several, the one that says most.

    >>> work_type("Conference Paper"), work_type("Article; Book Chapter"), work_type("Poem")
    ('paper-conference', 'chapter', None)
    """
    types = [_TYPE_OF.get(_folded(word)) for word in re.split("[;|]", words[:LONGEST_TYPE])]
    if "article-journal" in types:  # Web of Science's "Article; Proceedings Paper" is in a journal
        types = [type for type in types if type in ("chapter", "erratum", "preprint")]
        return next(iter(types), "article-journal")
    return next(filter(None, types), None)


def full_name(parts: Mapping[str, Any]) -> str:
    """
    >>> full_name({"family": "van Beta", "given": "A."}), full_name({"family": "林", "given": "禾"})
    ('A. van Beta', '林禾')
    """
    given, family = parts.get("given") or "", parts.get("family") or ""
    if given and not given.isascii() and _UNSPACED.fullmatch(family + given):
        return f"{family}{given}"
    words = (given, family, parts.get("suffix"))
    return parts.get("literal") or " ".join(filter(None, words))
