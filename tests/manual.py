"""The manual's examples, and a small library that has the ids and words that they use."""

import re
import shlex
from pathlib import Path

from tests.helpers import PAPERS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
KNOWN = {
    "aliases": ["10.1/abc", "hep-th/9711200", "hep-th/0304271"],
    "title": "Strings on a torus: holography, black hole entropy and noncommutative geometry " * 3,
    "authors": ["Edward Witten", "J. Maldacena", "Author 17"],
}
LIBRARY = [*PAPERS[:299], PAPERS[299] | KNOWN]


def blocks(page, language):
    return re.findall(rf"^```(?:{language})\n(.*?)^```", page.read_text(), re.S | re.M)


def commands(page):
    lines = re.findall(r"^(?:\$ )?p2v (.*?)(?: &)?$", "".join(blocks(page, "sh|console")), re.M)
    return [shlex.split(line, comments=True) for line in lines]


def lines_of(page, program):
    return re.findall(rf"^{program} .*", "".join(blocks(ROOT / page, "sh")), re.M)
