"""The fields that members of the vector set carry, for the FILTER of VSIM."""

from pydantic_core import to_json

from p2v_stream.storage.arrays import Mask
from p2v_stream.streaming.connections.redis import RedisConnection, RedisFailure
from p2v_stream.streaming.sinks.sink import Fields, Papers, PaperSource


class Attributes:
    def __init__(self, redis: RedisConnection, source: PaperSource, names: list[str]) -> None:
        self._redis, self._source, self._names = redis, source, sorted(names)

    def of(self, papers: Papers) -> list[bytes]:
        """A JSON object for each. With no names each is empty, which to Redis means none."""
        if not self._names:
            return [b""] * len(papers.keys)
        return list(map(self._as_json, self._source.fields(papers.rows)))

    def mend(self, key: str, names: list[str], wanted: list[bytes], is_member: Mask) -> None:
        """Writes those that the set's members have otherwise, as after a change of the names."""
        try:
            held = self._redis.send(("VGETATTR", key, name) for name in names)
            self._redis.send(
                ("VSETATTR", key, name, new)
                for name, new, old, is_in in zip(names, wanted, held, is_member, strict=True)
                if is_in and new != (old or b"")
            )
        except RedisFailure as error:
            if self._names or not error.lacks_command:  # only attributes need these rights
                raise

    def _as_json(self, fields: Fields) -> bytes:
        values = fields["metadata"] | {"venue": fields["venue"], "year": fields["year"]}
        return to_json({name: values[name] for name in self._names if values.get(name) is not None})
