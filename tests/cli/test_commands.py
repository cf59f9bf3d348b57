import gzip
import json
import os

import numpy as np
import pytest

from benchmarks.synthetic import TOPICS
from p2v_stream import P2V, P2VError
from p2v_stream.events.schema import MAX_EVENT_BYTES
from p2v_stream.formats.reading import Reading
from p2v_stream.settings import load_settings
from tests.helpers import PAPERS, TOPIC, UNSEEN, ask, p2v, write_jsonl

LINES = '{"id": "a", "title": "Café\u2028crème"}\n{"citing": "a", "cited": "b"}\n'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("mark.jsonl", LINES.encode("utf-8-sig")),
        ("windows.jsonl", LINES.replace("\n", "\r\n").encode()),
        ("gaps.jsonl", ("\n" + LINES.replace("\n", " \n\t\n")).encode()),
        ("unended.jsonl", LINES.strip().encode()),
        ("packed.jsonl.GZ", gzip.compress(LINES.encode())),
    ],
)
def test_a_file_as_users_save_it_reads_as_a_clean_one(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    clean = Reading(map(json.loads, LINES.strip().split("\n")))
    assert [e.event for e in Reading(tmp_path / name)] == [e.event for e in clean]


def test_bad_lines_are_set_aside_with_their_place(tmp_path):
    long = b'{"id": "%s"}' % (b"x" * 2 * MAX_EVENT_BYTES)
    file = tmp_path / "papers.jsonl"
    file.write_bytes(b"\n".join([b'{"id": 1}', b"{oops", b'{"id": "\xe9"}', long, b'{"id": 2}']))
    done = p2v("train", file, "--state", tmp_path / "state")
    assert f"{file}:2: not valid JSON" in done.stderr and "set aside: 3" in done.stderr
    [stats] = ask("stats", "--state", tmp_path / "state")
    assert (stats["papers"], stats["rejected"]) == (2, 3)
    listed = map(json.loads, (tmp_path / "state/rejected.jsonl").read_text().splitlines())
    assert [entry["place"] for entry in listed] == [f"{file}:{line}" for line in (2, 3, 4)]


def test_a_file_of_no_events_fails_and_saves_nothing(tmp_path):
    (tmp_path / "wide.jsonl").write_text(LINES, "utf-16")
    with pytest.raises(P2VError, match=r"No events.*UTF-8"):
        P2V(tmp_path / "state").train(tmp_path / "wide.jsonl")
    assert "holds no library" in p2v("stats", "--state", tmp_path / "state", ok=False).stderr


def test_a_cut_archive_fails_and_keeps_what_it_held(tmp_path):
    whole = gzip.compress(write_jsonl(tmp_path / "plain", PAPERS).read_bytes())
    (tmp_path / "cut.gz").write_bytes(whole[: len(whole) // 2])
    library = P2V(tmp_path / "state", effort=0.01)
    with pytest.raises(P2VError, match=r"cut\.gz cannot be unpacked after line"):
        library.train(tmp_path / "cut.gz")
    assert 200 < library.stats()["papers"] < 400


def test_export_and_infer_write_plain_arrays(trained, tmp_path):
    p2v("export", "--state", trained, "--out", tmp_path / "all.npz")
    apart = [UNSEEN[0] | {"references": []}, UNSEEN[1]]
    apart += [{"citing": UNSEEN[0]["id"], "cited": cited} for cited in UNSEEN[0]["references"]]
    out = tmp_path / "v.npz"
    p2v("infer", write_jsonl(tmp_path / "new", apart), "--state", trained, "--out", out)
    with np.load(tmp_path / "all.npz") as saved, np.load(out) as inferred:
        assert saved["ids"].tolist() == [paper["id"] for paper in PAPERS]
        assert np.array_equal(saved["vectors"][9], P2V(trained).vector(PAPERS[9]["id"]))
        assert np.array_equal(inferred["vectors"], P2V(trained).infer(UNSEEN[:2]).vectors)


def test_similar_answers_in_the_order_asked(trained, tmp_path):
    asked = [paper["id"] for paper in PAPERS[300:305]]
    (tmp_path / "ids").write_text("\r\n".join(asked) + "\r\n\r\n", "utf-8-sig")
    answers = ask("similar", "--ids-from", tmp_path / "ids", "-k", 3, "--state", trained)
    for name, answer in zip(asked, answers, strict=True):
        results = answer["results"]
        assert [r["score"] for r in results] == sorted((r["score"] for r in results), reverse=True)
        assert len(results) == 3 and name not in [result["id"] for result in results]
        assert TOPIC[results[0]["id"]] == TOPIC[name] and results[0]["title"]


def test_words_of_one_topic_are_near_each_other(trained):
    word = PAPERS[0]["title"].split()[-1]
    [answer] = ask("similar", "--word", word, "--state", trained)
    topic = TOPICS[PAPERS[0]["venue"].split()[-1]]
    assert any(result["id"] in topic for result in answer["results"])


def test_only_papers_can_be_asked_for_or_returned(tmp_path):
    library = P2V(tmp_path)
    library.train(
        [{"id": n, "references": ["cited"]} for n in "abc"] + [{"id": "c", "deleted": True}]
    )
    assert [result["id"] for result in library.similar("a")] == ["b"]
    for name, cause in [("c", "deleted"), ("cited", "has not arrived"), ("z", "No paper")]:
        with pytest.raises(P2VError, match=cause):
            library.similar(name)


def test_a_title_is_printed_as_text(tmp_path):
    papers = [{"id": "a", "references": ["b"]}, {"id": "b", "title": "[bold]x[/oops] \x1b[2J"}]
    P2V(tmp_path).train(papers)
    shown = p2v("similar", "a", "--state", tmp_path).stdout
    assert "[bold]x[/oops]" in shown and "\x1b" not in shown


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--beta", 0, "--gamma", 0], "beta = 0 and gamma = 0"),
        (["--model", "n2v", "--alpha", 1], "n2v has no alpha"),
        (["--dimension", 0], "dimension"),
        (["--rate", "nan"], "rate"),
        (["missing.jsonl"], "missing.jsonl is missing"),
    ],
)
def test_what_could_train_nothing_is_refused_by_name(tmp_path, flags, named):
    file = write_jsonl(tmp_path / "papers.jsonl", PAPERS[:3])
    assert named in p2v("train", file, "--state", tmp_path / "state", *flags, ok=False).stderr
    assert not (tmp_path / "state").exists()


def test_flags_win_over_variables_which_win_over_the_file(tmp_path, monkeypatch):
    (tmp_path / "p2v.toml").write_text("dimension = 8\nwindow = 2\nmin-count = 7")
    monkeypatch.setattr(os, "environ", {"P2V_DIMENSION": "9", "P2V_WINDOW": "3", "P2V_STATE": "x"})
    settings = load_settings({"dimension": 10}, tmp_path / "p2v.toml")
    assert (settings.dimension, settings.window, settings.min_count) == (10, 3, 7)
    (tmp_path / "p2v.toml").write_text("dimensions = 8")
    with pytest.raises(P2VError, match="dimensions"):
        load_settings({}, tmp_path / "p2v.toml")


def test_the_demo_shows_a_new_papers_neighbours(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    shown = p2v("demo", write_jsonl(tmp_path / "papers.jsonl", PAPERS[:200])).stdout
    assert "199 papers" in shown and "arrives: synthetic-199" in shown
    assert shown.count("synthetic-") == 6
