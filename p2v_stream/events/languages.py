"""One tag for each way in which sources name a language."""

import re

# The tag, then the codes of ISO 639-2, and the names in English, in Babel and in the language.
_LANGUAGES = """
af afr afrikaans; ar ara arabic; bg bul bulgarian; bn ben bengali; bs bos bosnian; ca cat catalan;
cs ces cze czech; da dan danish; de deu ger german ngerman deutsch; el ell gre greek;
en eng english american british; es spa spanish español; et est estonian; eu eus baq basque;
fa fas per persian; fi fin finnish; fr fra fre french français; gl glg galician; he heb hebrew;
hi hin hindi; hr hrv croatian; hu hun hungarian magyar; id ind indonesian; is isl ice icelandic;
it ita italian italiano; ja jpn japanese 日本語; ko kor korean; la lat latin; lt lit lithuanian;
lv lav latvian; ms msa may malay; nl nld dut dutch; no nor norwegian norsk; pl pol polish;
pt por portuguese português brazilian; ro ron rum romanian; ru rus russian русский;
sk slk slo slovak; sl slv slovenian slovene; sr srp serbian; sv swe swedish; th tha thai;
tr tur turkish; uk ukr ukrainian; ur urd urdu; vi vie vietnamese; zh zho chi chinese 中文
"""
_TAG_OF = {name: one.split()[0] for one in _LANGUAGES.split(";") for name in one.split()}
_TAG_OF |= dict.fromkeys(("und", "undetermined", "unknown", "unspecified", "other"), "")
_WITH_REGION = re.compile(r"([A-Za-z]{2,3})[-_]([A-Za-z0-9-]{2,20})")


def language_tag(written: str) -> str:
    """A tag of BCP 47, or else the name as it is. Of several languages, the first.

    >>> [language_tag(name) for name in ("English; Spanish", "ger", "pt_BR", "Sámi")]
    ['en', 'de', 'pt-BR', 'Sámi']
    """
    first = re.split("[;,|]", written.strip(";,| "))[0].strip()
    if match := _WITH_REGION.fullmatch(first):
        return f"{_TAG_OF.get(match[1].lower()) or match[1].lower()}-{match[2]}"
    return _TAG_OF.get(first.lower(), first)
