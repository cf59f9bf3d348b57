"""A property that is built once, however many threads ask for it."""

from collections.abc import Callable
from threading import Lock
from typing import Any, Generic, Protocol, TypeVar

Value = TypeVar("Value")
Locks = dict[str, Lock]  # by the name of the property


class HasLocks(Protocol):
    build_locks: Locks


class built_once(Generic[Value]):
    """Like `cached_property`, with a lock for each name: a slow build blocks no other property."""

    def __init__(self, build: Callable[[Any], Value]) -> None:
        self._build, self._name, self.__doc__ = build, build.__name__, build.__doc__

    def __get__(self, owner: HasLocks | None, _: type | None = None) -> Value:
        if owner is None:
            return self  # type: ignore[return-value]
        # Once it is among the owner's attributes, Python does not come here.
        built: dict[str, Value] = vars(owner)
        return build_once(built, self._name, owner.build_locks, lambda: self._build(owner))


def build_once(
    built: dict[str, Value], name: str, locks: Locks, build: Callable[[], Value]
) -> Value:
    """`built[name]`. Only those who find it missing wait for its lock."""
    if name not in built:
        with locks.setdefault(name, Lock()):
            if name not in built:
                built[name] = build()
    return built[name]
