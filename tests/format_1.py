"""Turns a state folder back into format 1, so that a migration can meet any library.

`tests/promises` has the folder that the release itself wrote.
"""

import json
import shutil

import numpy as np
from crc32c import crc32c

from p2v_stream.settings import Settings
from p2v_stream.state.folder import StateFolder


def downgrade(path):
    folder = StateFolder(path)
    with folder.lock():
        state = folder.load(Settings())
        checkpoint = folder.checkpoint(folder.next_number(state))
        (partial := path / "downgraded").mkdir()
        for name, value in _files(state.engine):
            if isinstance(value, np.ndarray):
                np.save(partial / name, value)
            else:
                text = value if isinstance(value, str) else json.dumps(value)
                (partial / name).write_text(text)
        manifest = {
            "format": 1,
            "settings": state.engine.settings.chosen(),
            "position": state.position.model_dump(),
            "epoch": state.epoch,
            "checksums": {file.name: crc32c(file.read_bytes()) for file in partial.iterdir()},
        }
        manifest["checksum"] = crc32c(json.dumps(manifest, sort_keys=True).encode())
        (partial / "manifest.json").write_text(json.dumps(manifest))
        for old in (*path.glob("checkpoint-*"), folder.blocks, folder.cache):
            shutil.rmtree(old, ignore_errors=True)
        for old in (*path.glob("journal-*"), path / "trained.json"):
            old.unlink(missing_ok=True)
        partial.rename(checkpoint)


def _files(engine):
    library = engine.library
    ids, corpus, authors, graph = library.ids, library.corpus, library.authors, library.graph
    library.sentences.flush()
    rows, offsets, tombstones = range(len(ids)), library.offsets, ids.tombstones
    yield (
        "library.json",
        {"offsets": offsets, "epochs": offsets.epochs, "rejected": library.rejected},
    )
    yield "ids.json", list(ids.names)
    yield "aliases.json", {row: ids.aliases.of(row) for row in rows if ids.aliases.count(row)}
    groups = {name: tombstones.of(tombstones.owner(name)) for name in tombstones}
    yield "graves.json", {name: group if len(group) > 1 else () for name, group in groups.items()}
    yield "words.json", list(corpus.words)
    yield "authors.json", {"keys": list(authors.keys), "names": list(authors.names)}
    yield (
        "model.json",
        {
            "space": engine.space,
            "centre": engine._space.centre.tolist(),
            "pairs_trained": engine.pairs_trained,
            "pairs_in_space": engine._pairs_in_space,
            "owed": engine.schedule.backlog,
            "grown": engine.schedule.grown,
        },
    )
    yield "status", np.array(ids.status)
    yield "text-marks", library.text_marks.values
    yield "word-counts", corpus.counts.values
    yield "title-lengths", corpus.title_length_column.values
    yield "sentence-ends", library.sentences.ends.values
    for kind, embedding in (("paper", engine.papers), ("word", engine.words)):
        yield f"{kind}-inputs", embedding.v.vectors
        yield f"{kind}-outputs", embedding.u.vectors
    for name, lists in {
        "references": graph.live.references,
        "citers": graph.live.citers,
        "dormant-references": graph.dormant.references,
        "tokens": corpus.tokens,
        "sentence-tokens": corpus.sentences,
        "paper-authors": authors.of_paper,
        "author-papers": authors.papers,
    }.items():
        yield f"{name}.lengths.npy", lists.lengths()
        yield f"{name}.items.npy", lists.items()
    for name, part in (("catalogue", library), ("sentences", library.sentences)):
        lines = [
            json.dumps(part.catalogue[row]) + "\n" if part.catalogue[row] else "" for row in rows
        ]
        yield f"{name}.jsonl", "".join(lines)
        yield f"{name}.lengths.npy", np.array(list(map(len, lines)), np.int64)
