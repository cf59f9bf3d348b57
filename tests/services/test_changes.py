"""A database's changes, through Kafka into the library and Redis."""

import json

import pytest

from tests.formats.changes import change, key
from tests.helpers import p2v, write_jsonl
from tests.manual import ROOT, commands
from tests.services.deployment import eventually

pytestmark = pytest.mark.usefixtures("no_vector_set")


def test_the_manuals_ingest_follows_a_table(deployment):
    def send(row_key, *values):
        deployment.produce("papers", values, key=json.dumps(row_key).encode())

    def row(number, name, references):
        return {"id": number, "name": name, "references": references, "collection": None}

    deployment.publish([])  # creates the topics
    first, second = row(1, "Moss", ["2", "W9"]), row(2, "Walls", [])
    send(key(id=1), change("r", first), change("m"), change("u", row(1, "Mosses", ["W8"])))
    send(key(True, id=2), change("c", second, with_schema=True), change("d", before=second), None)
    send(key(id=3), change("c", row(3, "Lichen", ["1"])), None, change("t"))
    [words] = (words for words in commands(ROOT / "docs/feeds.md") if words[0] == "ingest")
    worker, trainer = deployment.start(*words), deployment.trainer()
    eventually(lambda: trainer.metric("p2v_trainer_events_total") == 7)
    deployment.wait_for_snapshot(1)
    trainer.stop()
    deployment.assert_holds([{"id": "1", "title": "Mosses", "references": ["W8"]}])
    assert worker.log().count("Set aside") == 1


def test_publish_and_ingest_name_what_they_leave_out(deployment):
    papers = [{"id": n, "title": "Moss", "published": "in press", "refs": [9]} for n in range(30)]
    (table := deployment.folder / "a.csv").write_text("id,title,fee\na,Ferns,5\n")
    files = write_jsonl(deployment.folder / "a.jsonl", papers), table
    said = p2v("publish", *files, env=deployment.env).stderr
    assert "--column metadata=fee" in said and "set aside: 0" in said
    deployment.produce("papers", [change("c", {"id": "b", "reviewer_email": "a@example.org"})])
    worker = deployment.start("ingest")
    worker.says("--column metadata=reviewer_email")
    eventually(lambda: len(deployment.consume("deltas")) == 32)
    worker.stop()
    for log in said, worker.log():
        assert "published, in 30 records" in log and "refs (30 records)" in log
        assert log.count("in press") < 5
