"""Sends made-up papers to the Kafka that the P2V_* variables name, at a steady rate."""

import argparse
import json
import runpy
import time
from contextlib import closing
from pathlib import Path

from p2v_stream.settings import load_settings
from p2v_stream.streaming.connections.topics import Sender, Topics, create_topics

generator = Path(__file__).resolve().parents[1] / "benchmarks/synthetic.py"
synthetic_papers = runpy.run_path(str(generator))["synthetic_papers"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--papers", type=int, default=36_000)
parser.add_argument("--rate", type=float, default=10, help="papers a second")
asked, settings = parser.parse_args(), load_settings({})

create_topics(settings)
with closing(Sender(settings)) as sender:
    started = time.monotonic()
    for number, paper in enumerate(synthetic_papers(asked.papers)):
        time.sleep(max(started + number / asked.rate - time.monotonic(), 0))
        sender.send(
            Topics.of(settings).papers, json.dumps(paper).encode(), key=paper["id"].encode()
        )
    sender.confirm()
