"""Whatever is done to a file, reading it ends in events, rejections or a `P2VError`."""

import json
import random
from contextlib import suppress

import pytest

from p2v_stream import P2VError
from p2v_stream.events.delta import Rejection
from p2v_stream.events.schema import InvalidEvent, parse_event
from p2v_stream.formats.reading import Reading
from tests.formats.samples import CROSSREF, work

SAMPLES = {
    "lines": f"{json.dumps(work(1))}\n{json.dumps(CROSSREF)}\n",
    "document": json.dumps({"results": [work(1), work(2)]}, indent=1),
    "table": 'id,title,date,authors,refs\n1,"A, b",6 Sep 2019,"B, A",[2]\n2,C,13/1/2019,D,1;3\n',
    "bibtex": '@string{j="J"}\n@book{a,title={\\"{o} $x$},author={B, A},journal=j,date={2019-09}}',
    "ris": "TY  - JOUR\nTI  - One\nAU  - B, A\nDA  - 2019/09/06/\nUR  - a\nER  - \n" * 2,
    "web of science": "PT J\nAU B, A\nTI One\nCR B A, 2015, J, V3, P1\nPY 2019\nER\n" * 2,
    "medline": "PMID- 1\nDP  - 2019 Mar\nTI  - One\nAU  - Beta A\nLID - 10.1/a [doi]\n\n" * 2,
    "csl": json.dumps([{"id": 1, "author": [{"family": "B"}], "issued": {"raw": "2019"}}] * 2),
    "aminer": "#*One\n#@A,B\n#t2006\n#index0\n#%5\n\n" * 2,
    "edges": "# links\n1 2\n1 3 0.5\n2 3\n4 3\n5 3\n",
}
INSERTS = [
    b"",
    b"\xff",
    b"\0",
    b"\\ud800",
    b"null",
    b"1e999",
    *(b"%c" % c for c in b'{}[]",;\\\n9'),
]


@pytest.mark.parametrize("kind", SAMPLES)
def test_no_damage_crashes_a_reader(tmp_path, kind):
    rng, seen = random.Random(0), set()
    for _ in range(100):
        content = bytearray(SAMPLES[kind].encode())
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(content))
            content[at : at + rng.choice([0, 1, 5])] = rng.choice(INSERTS)
        (tmp_path / "f").write_bytes(content)
        with suppress(P2VError):
            for entry in Reading(tmp_path / "f"):
                seen.add(is_bad := isinstance(entry.event, Rejection))
                try:
                    assert parse_event(entry.line) == entry.event
                except InvalidEvent:
                    assert is_bad and entry.event.model_dump_json()
    assert seen == {True, False}
