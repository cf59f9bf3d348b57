import tomllib

import numpy as np
import pytest

from p2v_stream import P2V
from p2v_stream.evaluation import tasks
from p2v_stream.evaluation.copies import links_of
from tests.helpers import PAPERS, TOPIC, ask, library_of, p2v


def test_evaluate_scores_each_task_beside_baselines(trained, tmp_path):
    labels = tmp_path / "labels.csv"
    labels.write_text("id;topic\n" + "".join(f"{name};{topic}\n" for name, topic in TOPIC.items()))
    scores = {s["task"]: s for s in ask("evaluate", "--state", trained, "--labels", labels)}
    assert list(scores) == ["link_prediction", "later_cocitation", "classification", "clustering"]
    assert all(set(score["baselines"]) == {"shared_links", "tfidf"} for score in scores.values())
    assert scores["classification"]["score"] > 0.9 and scores["clustering"]["score"] > 0.8
    assert 0.04 < scores["link_prediction"]["score"] < 0.5  # chance is 0.017; a leak nears 1


def test_a_hidden_link_is_hidden_in_both_directions():
    mutual = [{"citing": cited, "cited": p["id"]} for p in PAPERS for cited in p["references"]]
    library = library_of(PAPERS + mutual)
    seen = tasks.link_prediction(library, 0).links
    assert (seen != seen.T).nnz == 0
    assert seen.nnz == pytest.approx(0.9 * links_of(library).nnz, rel=0.02)


def test_cocitation_trains_on_nothing_from_later_papers():
    forward = {"citing": PAPERS[0]["id"], "cited": PAPERS[-1]["id"]}
    task = tasks.later_cocitation(library_of([*PAPERS, forward]), 0)
    assert task.papers.tolist() == list(range(510))
    assert np.max(task.links.nonzero()) < 510


def test_a_library_with_nothing_to_score_says_so(tmp_path):
    P2V(tmp_path).train([{"id": "a"}])
    assert "no dates" in p2v("evaluate", "--state", tmp_path, ok=False).stderr


def test_tune_improves_on_bad_settings_and_train_reads_its_file(tmp_path):
    state, out = tmp_path / "state", tmp_path / "tuned.toml"
    P2V(state, model="n2v", decay=8, effort=0.2).train(PAPERS)
    out.write_text('namespace = "kept"\nwindow = 9')
    p2v("tune", "--state", state, "--out", out, "--trials", 7, "--threads", 1)
    written = tomllib.loads(out.read_text())
    assert written["decay"] < 8 and written["namespace"] == "kept" and "window" not in written
    p2v("train", "--batch", "--config", out, "--state", state)
