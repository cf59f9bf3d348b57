"""The further sinks as their readers see them."""

import json
from contextlib import closing

import numpy as np
import psycopg
from kafka import KafkaConsumer, TopicPartition
from psycopg.rows import dict_row

from p2v_stream.library.ids import Status


class Table:
    def __init__(self, url, namespace):
        self.address, self.name = url, f'"{namespace}_vectors"'

    def run(self, statements):
        """Returns the rows of the last."""
        with psycopg.connect(self.address, autocommit=True, row_factory=dict_row) as connection:
            for statement in statements.replace("p2v_vectors", self.name).strip("; \n").split(";"):
                cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def papers(self):
        try:
            rows = self.run("SELECT *, published::text FROM p2v_vectors")
        except psycopg.errors.UndefinedTable:
            return {}
        return {row["id"]: row | {"vector": json.loads(row["vector"])} for row in rows}

    def drop(self):
        self.run("DROP TABLE p2v_vectors")


class Topic:
    address = "kafka"

    def __init__(self, deployment):
        self._deployment, self.name = deployment, f"{deployment.namespace}.vectors"

    def papers(self):
        held = {}
        options = {"bootstrap_servers": self._deployment.kafka, "allow_auto_create_topics": False}
        with closing(KafkaConsumer(**options, auto_offset_reset="earliest")) as reader:
            if self.name not in reader.topics():
                return {}
            parts = [TopicPartition(self.name, n) for n in reader.partitions_for_topic(self.name)]
            reader.assign(parts)
            ends = reader.end_offsets(parts)
            while any(reader.position(part) < ends[part] for part in parts):
                for messages in reader.poll(200).values():
                    held |= {message.key.decode(): message.value for message in messages}
        return {key: json.loads(value) for key, value in held.items() if value is not None}

    def drop(self):
        with self._deployment.admin() as admin:
            admin.delete_topics([self.name])


def assert_equal_to(model, held):
    library = model.library
    rows = library.ids.having(Status.PAPER)
    assert held.keys() == {library.ids.names[row] for row in rows.tolist()}
    columns = rows, model.published(rows), model.boosts(rows), model.table.versions(rows)
    for row, vector, boost, version in zip(*columns, strict=True):
        paper, record = held[library.ids.names[row]], library.catalogue[row]
        precision = 1e-3 if 2000 < len(vector) <= 4000 else 1e-7  # pgvector's halfvec
        np.testing.assert_allclose(paper["vector"], vector, atol=precision)
        assert abs(paper["boost"] - boost) < 1e-6 and paper["version"] == version
        assert (paper["space"], paper["metadata"]) == (model.space, record.get("metadata", {}))
        assert (paper["published"] or "").startswith(record.get("published", ""))
        assert (paper["venue"] or "") == record.get("venue", "").replace("\0", "")
