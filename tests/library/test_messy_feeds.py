import json
import subprocess
import sys

import numpy as np
import pytest

from p2v_stream import P2V
from p2v_stream.events.omissions import Omissions
from p2v_stream.events.schema import MAX_EVENT_BYTES, to_event
from p2v_stream.events.text import LONGEST_TEXT
from tests.helpers import PAPERS, topic_agreement

IDS = [paper["id"] for paper in PAPERS]
FREAKS = [
    {"id": "bare"},
    {"id": "scripts", "title": "量子引力 الجاذبية квант 🙂", "authors": ["作者 一", "???"]},
    {"id": "markup", "abstract": r"<jats:p>$\frac{a}{b}$ &amp; <b>{\"o}</b></jats:p>" * 50},
    {"id": "crowd", "authors": [f"Author {number}" for number in range(5000)]},
    {"id": "survey", "references": IDS + [f"outside {number}" for number in range(3000)]},
    {"id": "book", "abstract": " ".join(paper["abstract"] for paper in PAPERS) * 8},
    {"id": "early", "published": "0001", "references": IDS[-3:]},
    {"id": "late", "published": "9999-12-31"},
    *({"citing": name, "cited": "bare"} for name in IDS[::2]),
]


def test_freak_records_are_kept_and_do_not_spoil_the_other_vectors(tmp_path, caplog):
    library = P2V(tmp_path, effort=0.3, threads=1)
    assert library.train(PAPERS[:300] + FREAKS + PAPERS[300:])["rejected"] == 0
    assert topic_agreement(IDS, np.array([library.vector(name) for name in IDS])) > 0.9
    assert np.allclose(np.linalg.norm(library.vectors().vectors, axis=1), 1, atol=1e-4)
    assert len(library.paper("book")["abstract"]) > LONGEST_TEXT
    assert "abstract of book is kept whole, but cut" in caplog.text
    assert library.search("引力")[0]["id"] == "scripts"


@pytest.mark.parametrize(
    ("given", "kept"), [("2019-00-00", "2019"), ("2019-09-00", "2019-09"), ("0000-00-00", None)]
)
def test_a_part_of_a_date_that_is_zero_is_unknown(given, kept):
    assert to_event({"id": "a", "published": given}).published == kept


@pytest.mark.parametrize(
    ("field", "most"),
    [("references", 100_000), ("keywords", 100_000), ("authors", 50_000), ("aliases", 1000)],
)
def test_a_list_past_its_limit_is_dropped_by_name(field, most):
    names, omissions = [f"x{number}" for number in range(most + 1)], Omissions()
    assert len(getattr(to_event({"id": "a", field: names[1:]}), field)) == most
    assert to_event({"id": "a", field: names}, omissions) == to_event({"id": "a"})
    assert omissions.dropped == {field: 1}


CAPPED = """
import resource, sys
from p2v_stream.formats.reading import Reading
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
for entry in Reading(sys.argv[1]):
    print(getattr(entry.event, "reason", "accepted"))
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_input_past_the_limits_is_refused_under_a_cap_on_memory_and_time(tmp_path):
    with (file := tmp_path / "papers.jsonl").open("w") as lines:
        print('{"id": "first"}', file=lines)
        print('{"id": "a", "x": ' + "[" * 1_000_000, file=lines)
        print(json.dumps({"id": "a", "references": [1] * 2_000_000}), file=lines)
        lines.writelines("x" * MAX_EVENT_BYTES for _ in range(20))
        print('\n{"id": "last"}', file=lines)
    said = subprocess.check_output([sys.executable, "-c", CAPPED, file], text=True).splitlines()
    expected = ["accepted", "recursion limit", "accepted", "limit of 8 MiB", "accepted"]
    assert all(phrase in line for phrase, line in zip(expected, said[:-1], strict=True))
    assert int(said[-1]) < 250_000  # KiB
