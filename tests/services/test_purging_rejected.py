"""A deleted paper's earlier versions leave the rejected topic."""

import json
from contextlib import closing

from p2v_stream.settings import Settings
from p2v_stream.streaming.connections import topics
from p2v_stream.streaming.ingest.rejected import read_rejected
from tests.services.deployment import eventually


def broken(id, title):
    return json.dumps({"id": id, "title": title}).encode()[:-1] + b", oops}"


def test_only_the_versions_from_before_its_deletion_go(deployment):
    def listed():
        return {record.original for record in read_rejected(settings, resend=False)}

    settings = Settings(kafka=deployment.kafka, namespace=deployment.namespace)
    assert not listed()
    deployment.publish([])
    deployment.produce("rejected", [b"past its retention, so it is not copied"], timestamp_ms=1)
    row = b'{"id": 7}'
    gone = [
        (None, broken("doi:10.1/GONE", "secret")),
        (None, b'{"authors": [{"id": "a"}], "id": "10.1/gone", "title": "secret, cut sh'),
        (None, b'{"citing": "10.1/gone", "cited": [], "context": "secret"}'),
        (b"10.1/gone", b"secret, and no JSON"),
        (row, b'{"op": "u", "after": {"title": "secret'),
    ]
    kept = [
        (b"10.1/gone", broken("other", "with the same key")),
        (None, b'{"authors": [{"id": "10.1/gone"}], oops}'),
        (None, b"no JSON"),
    ]
    later = broken("10.1/gone", "sent again after its deletion")
    with closing(topics.Sender(settings)) as sender:
        name = topics.Topics.of(settings).papers
        for number, (key, value) in enumerate(gone + kept):
            sender.send(name, value, key=key, partition=number)
        sender.send(name, b'{"id": "10.1/gone", "deleted": true}', partition=0)
        sender.send(name, None, key=row, partition=4)
        sender.send(name, later, partition=0)
        sender.confirm()

    worker = deployment.start("ingest")
    eventually(lambda: listed() == {later, *(value for _, value in kept)}, 40)
    worker.stop()
    reasons = [record.reason for record in read_rejected(settings, resend=False)]
    assert len(reasons) == 4 and all("JSON" in reason for reason in reasons)
