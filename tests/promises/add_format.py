"""Writes the folder of a format that is not released yet: python -m tests.promises.add_format"""

import json
import shutil
from pathlib import Path

from p2v_stream import P2V, Interests
from p2v_stream.alerts.matcher import match_waiting
from p2v_stream.model import feeding
from p2v_stream.settings import Settings
from p2v_stream.state.checkpoint import FORMAT
from p2v_stream.state.folder import StateFolder
from tests.helpers import deltas

HERE = Path(__file__).parent


def main():
    """The library of format 1, trained afresh and added to, so that every part is in use."""
    path, expected = HERE / f"format-{FORMAT}", json.loads((HERE / "format-1.json").read_text())
    folder = StateFolder(shutil.copytree(HERE / "format-1", path))  # refuses one that exists
    state = folder.load(Settings(threads=1))
    engine, old = state.engine, [*path.glob("*-0*")]
    engine.restart(engine.settings)
    feeding.settle(engine)
    interests, seed = Interests(path), expected["events"][1]
    interests.add("theses", [seed["id"]], text="strings", where={"venue": seed["venue"]})
    thesis = {"id": "thesis", "references": [seed["id"]]} | {k: seed[k] for k in ("title", "venue")}
    thesis["metadata"] = {"collection": "theses", "open": True, "pages": 90, "tags": ["a", "b"]}
    engine.apply(deltas([thesis]))
    match_waiting(engine, path)
    folder.save(state)
    for part in filter(Path.exists, old):
        shutil.rmtree(part) if part.is_dir() else part.unlink()
    stats, vectors = P2V(path).stats(), engine.papers.v.vectors
    expected["events"].append(thesis)
    expected["interests"] = interests.list()
    expected["alerts"] = [[one["interest"], one["id"], one["time"]] for one in interests.alerts()]
    expected["stats"] = {name: stats[name] for name in expected["stats"]}
    expected["trained vectors"] = {
        name: vectors[engine.library.ids.find(name)].tolist()
        for name in expected["trained vectors"]
    }
    path.with_suffix(".json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main()
