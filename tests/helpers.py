import json
import subprocess
import sys
from pathlib import Path

import numpy as np

from p2v_stream.events.delta import Origin, to_delta
from p2v_stream.events.schema import to_event
from p2v_stream.formats.synthetic import synthetic_papers
from p2v_stream.library.ids import Status
from p2v_stream.library.library import Library

P2V_COMMAND = Path(sys.executable).with_name("p2v")
_ALL = list(synthetic_papers(660))
PAPERS, UNSEEN = _ALL[:600], _ALL[600:]
TOPIC = {paper["id"]: paper["venue"] for paper in _ALL}


def deltas(records):
    return [to_delta(to_event(record)) for record in records]


def delta_at(offset, record, after=-1, epoch=-1):
    place = {"topic": "papers", "topic_id": "t", "partition": 0, "offset": offset}
    return to_delta(to_event(record), Origin(**place, after=after, epoch=epoch, time=0))


def library_of(records, min_count=1):
    library = Library(min_count)
    library.apply(deltas(records))
    return library


def contents(library):
    """Papers with their fields, and counted links: what makes two libraries the same."""
    names, references = library.ids.names, library.graph.live.references
    papers = {names[row]: library.catalogue[row] for row in library.ids.having(Status.PAPER)}
    return papers, {(names[a], names[b]) for a in range(len(names)) for b in references[a]}


def topic_agreement(ids, vectors):
    """The share of papers whose nearest neighbour has their topic. Chance gives a sixth."""
    scores = vectors @ vectors.T
    np.fill_diagonal(scores, -np.inf)
    nearest = scores.argmax(axis=1)
    return np.mean([TOPIC[name] == TOPIC[ids[at]] for name, at in zip(ids, nearest, strict=True)])


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def p2v(*words, env=None, ok=True):
    command = [P2V_COMMAND, *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, env=env, timeout=120)
    assert (done.returncode == 0) == ok, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def ask(*words):
    return [json.loads(line) for line in p2v(*words, "--json").stdout.splitlines()]
