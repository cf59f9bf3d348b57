"""Messages in the shapes that Debezium gives them for PostgreSQL."""

TYPES = {"published": "io.debezium.time.Date", "created": "io.debezium.time.MicroTimestamp"}


def struct(row):
    fields = [{"field": name} | ({"name": TYPES[name]} if name in TYPES else {}) for name in row]
    return {"type": "struct", "fields": fields, "optional": True}


def change(op, after=None, before=None, with_schema=False):
    source = {"connector": "postgresql", "db": "library", "schema": "public", "table": "papers"}
    payload = {"before": before, "after": after, "source": source, "op": op, "ts_ms": 1}
    fields = [struct(after or before or {}) | {"field": name} for name in ("before", "after")]
    schema = {"type": "struct", "fields": fields, "name": "library.public.papers.Envelope"}
    return {"schema": schema, "payload": payload} if with_schema else payload


def key(with_schema=False, **columns):
    return {"schema": struct(columns), "payload": columns} if with_schema else columns
