import gzip
import json
import tomllib
from itertools import islice

import numpy as np
import pytest

from benchmarks.blends import __main__ as command
from benchmarks.blends import thinning
from benchmarks.blends.fitting import fit
from benchmarks.blends.trials import PARTS, Trial, trained, trials
from p2v_stream.answers import blend
from tests.helpers import PAPERS


@pytest.fixture
def folder(tmp_path):
    lines = "".join(json.dumps(paper) + "\n" for paper in PAPERS)
    (tmp_path / "papers.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    return tmp_path


def test_a_split_reads_nothing_from_its_last_year_on_and_holds_the_latest_out(folder):
    split = thinning.read_split(folder, 2020)
    earlier, later = ([p["published"] for p in part] for part in (split.papers, split.later_papers))
    assert max(earlier) < min(later) and max(later) < "2020"
    assert len(later) == pytest.approx(len(earlier) / 3, rel=0.05)
    cited = {name for paper in split.papers + split.later_papers for name in paper["references"]}
    assert cited <= {paper["id"] for paper in split.papers}


def test_the_fit_finds_what_tells_in_each_case():
    rng, made = np.random.default_rng(0), []
    for linked in rng.random(300):
        features = dict(zip(("links", "text", "misleading"), rng.normal(size=(3, 50)), strict=True))
        scores = 2 * linked * features["links"] + (1 - linked) * features["text"]
        right = np.argmax(scores - 0.3 * features["misleading"] + rng.gumbel(size=50))
        cases = {"linked": linked, "unlinked": 1 - linked}
        evidence = blend.Candidates("similar", np.arange(50), features, cases)
        made.append(Trial(evidence, np.arange(50) == right, 1, {}))
    table = fit(made)
    assert table["linked"] == pytest.approx({"links": 2, "text": 0, "misleading": 0}, abs=0.3)
    assert table["unlinked"] == pytest.approx({"links": 0, "text": 1, "misleading": 0}, abs=0.3)


def test_the_command_fits_every_shipped_weight(folder, monkeypatch, capsys):
    monkeypatch.setattr(thinning, "THINNINGS", {"whole": {}})
    monkeypatch.setattr(thinning, "READING_LISTS", {40: 1})
    command.main([f"{folder}:2019", "--fit", str(folder / "weights.toml")])
    fitted = tomllib.loads((folder / "weights.toml").read_text())

    def names(tables):
        return {(q, case, name) for q in tables for case in tables[q] for name in tables[q][case]}

    assert names(fitted) == names(blend.shipped()) and fitted != blend.shipped()
    assert f"similar\t{folder.name}\t40 papers, no references" in capsys.readouterr().out


def test_similar_beats_its_parts_on_a_library_that_it_was_not_fitted_on(folder):
    for _, copy in islice(thinning.copies(thinning.read_split(folder, None)), 2):
        asked = [t for t in trials(trained(copy), copy) if t.evidence.question == "similar"]
        blended = np.mean([trial.score(blend.shipped()["similar"]) for trial in asked])
        assert all(blended > np.mean([trial.parts[part] for trial in asked]) for part in PARTS)
