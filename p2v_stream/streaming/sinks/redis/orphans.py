"""Finds the keys in Redis that the library does not call for."""

from collections.abc import Iterator
from itertools import chain, islice

from p2v_stream.library.ids import Ids
from p2v_stream.streaming.connections.redis import Command, RedisConnection
from p2v_stream.streaming.sinks.redis.commands import Commands

NAMES_PER_STEP = 512


def corrections(redis: RedisConnection, entries: Commands, ids: Ids) -> Iterator[Iterator[Command]]:
    """A step at a time, the commands that remove those keys and write every alias."""
    keys, held = redis.keys, redis.names

    def unless_papers(names: list[str]) -> Iterator[Command]:
        return entries.names(name for name in names if not ids.is_paper(name))

    aliases = chain.from_iterable(list(ids.aliases.values()))
    for names, mend in (
        (chain(aliases, held(keys.alias(""))), entries.names),
        (held(keys.paper("")), unless_papers),
        (held(keys.author("")), entries.unless_authors),
    ):
        while some := list(islice(names, NAMES_PER_STEP)):
            yield mend(some)
