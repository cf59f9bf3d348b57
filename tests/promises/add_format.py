"""Writes the folder of a format that is not released yet: python -m tests.promises.add_format"""

import json
import shutil
from pathlib import Path

from p2v_stream import P2V
from p2v_stream.model import feeding
from p2v_stream.settings import Settings
from p2v_stream.state.checkpoint import FORMAT
from p2v_stream.state.folder import StateFolder

HERE = Path(__file__).parent


def main():
    """The library of format 1, trained afresh so that every part of the model is in use."""
    path, expected = HERE / f"format-{FORMAT}", json.loads((HERE / "format-1.json").read_text())
    folder = StateFolder(shutil.copytree(HERE / "format-1", path))  # refuses one that exists
    state = folder.load(Settings(threads=1))
    engine, old = state.engine, [*path.glob("*-0*")]
    engine.restart(engine.settings)
    feeding.settle(engine)
    folder.save(state)
    for part in filter(Path.exists, old):
        shutil.rmtree(part) if part.is_dir() else part.unlink()
    stats, vectors = P2V(path).stats(), engine.papers.v.vectors
    expected["stats"] = {name: stats[name] for name in expected["stats"]}
    expected["trained vectors"] = {
        name: vectors[engine.library.ids.find(name)].tolist()
        for name in expected["trained vectors"]
    }
    path.with_suffix(".json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main()
