"""Which trainer may write a namespace in Redis. docs/recovery.md gives the rules."""

import logging
import socket
from pathlib import Path
from typing import NamedTuple, Protocol

from pydantic import BaseModel

from p2v_stream.errors import P2VError
from p2v_stream.streaming.connections.redis import RedisConnection, RedisFailure
from p2v_stream.streaming.monitoring.heartbeat import first_beat, is_beating
from p2v_stream.streaming.sinks.sink import Permit

REPLACED_KEPT = 8

log = logging.getLogger(__name__)


class NotTheOwner(P2VError):
    """Another library, or a newer trainer, has the namespace."""


class Claimant(Protocol):
    """Who asks for the namespace. A claim raises the epoch, which is saved with the library."""

    library: str
    home: str | None  # its folder's identity
    epoch: int
    sound: int  # its last whole checkpoint, or 0


class TopicProgress(Protocol):
    """How far the claimant has read the deltas topic. Any thread may ask."""

    topic_id: str

    def applied(self) -> int: ...

    def end(self) -> int: ...


class Owner(BaseModel):
    library: str = ""
    folder: str = ""  # for people to read
    home: str = ""  # the folder's identity
    replaced: str = ""  # the homes that it took over from, with spaces between them
    firm: int = 0  # unless it merely found Redis empty, as a mistaken trainer may


class _Found(NamedTuple):
    owner: Owner | None
    epoch: int
    published: int  # the offset in the deltas topic that Redis has reached


class Ownership:
    def __init__(
        self,
        redis: RedisConnection,
        claimant: Claimant,
        progress: TopicProgress,
        folder: Path,
        take_over: bool,
    ) -> None:
        self._redis, self._keys = redis, redis.keys
        self._claimant, self._progress, self._take_over = claimant, progress, take_over
        self._folder = f"{socket.gethostname()}:{folder.resolve()}"
        self.may_replace = False  # another folder's trainer: only once this one has saved
        self.is_standby = self._has_claimed = False
        self.has_new_claim = False  # on a namespace that another folder had
        self._is_allowed: bool | None = False  # at the last look. None if Redis failed
        self._goal: int | None = None  # to be reached before another folder's trainer is stopped

    def position(self) -> str:
        """To be written after each batch, so that a trainer that is behind Redis can tell."""
        return f"{self._progress.topic_id} {self._progress.applied()}"

    def check(self) -> None:
        """Raises if another library has the namespace. Writes nothing."""
        self._refuse_another(self._look())

    def allows_writing(self) -> bool:
        """Claims the namespace once nothing else could stop this trainer. Writing then waits
        until the library is as far on as Redis, so that no key is removed and put back.
        """
        try:
            self._is_allowed = self._decide()
        except RedisFailure:
            self._is_allowed = None
            raise
        return self._is_allowed

    @property
    def permit(self) -> Permit:
        """The further sinks follow Redis's answer. While there is none, each checks for itself."""
        is_allowed, claimant = self._is_allowed, self._claimant
        return Permit(
            library=claimant.library,
            home=claimant.home or "",
            epoch=claimant.epoch * self._has_claimed,
            take_over=self._take_over,
            redis=bool(is_allowed),
            others=not self.is_standby if is_allowed is None else is_allowed,
        )

    def _decide(self) -> bool:
        found = self._look()
        if self._has_claimed:
            self._defend(found)
        else:
            self._refuse_another(found)
            if not self._is_ready(found):
                return False
            self._claimant.epoch = max(self._claimant.epoch, found.epoch) + 1
            self._claim(found, firm=self._take_over or bool(found.owner))
        return self._progress.applied() >= min(found.published, self._progress.end())

    def _refuse_another(self, found: _Found) -> None:
        owner, claimant = found.owner, self._claimant
        if owner and owner.library != claimant.library and not self._take_over:
            raise NotTheOwner(
                f"The namespace {self._keys.namespace} belongs to the library {owner.library} in "
                f"{owner.folder}, which {self._folder} does not hold. Check --state and "
                "--namespace, or replace that library with --take-over."
            )

    def _is_ready(self, found: _Found) -> bool:
        if self._is_ours(found.owner) or not (found.owner or found.epoch):
            return bool(self._claimant.sound)  # so that a restart has the same identity
        was_replaced = found.owner and self._claimant.home in found.owner.replaced.split()
        must_wait = bool(was_replaced and not self._take_over and is_beating(self._redis))
        if must_wait and not self.is_standby and found.owner:
            log.info("The trainer on %s has replaced this one. Standing by.", found.owner.folder)
        self.is_standby = must_wait
        if self._goal is None:
            self._goal = self._progress.end()
        return self.may_replace and not must_wait and self._progress.applied() >= self._goal

    def _defend(self, found: _Found) -> None:
        owner, claimant = found.owner, self._claimant
        is_mistaken = owner and owner.library != claimant.library and not owner.firm
        if found.epoch > claimant.epoch and not is_mistaken:
            where = f", on {owner.folder}," if owner and not self._is_ours(owner) else ""
            raise NotTheOwner(
                f"A newer trainer{where} is writing the namespace {self._keys.namespace}."
            )
        if found.epoch != claimant.epoch or not self._is_ours(owner):
            claimant.epoch = max(claimant.epoch, found.epoch + 1)
            self._claim(found, firm=True)

    def _claim(self, found: _Found, firm: bool) -> None:
        before, home = found.owner or Owner(), self._claimant.home or ""
        replaced = [one for one in (*before.replaced.split(), before.home) if one not in ("", home)]
        owner = Owner(
            library=self._claimant.library,
            folder=self._folder,
            home=home,
            replaced=" ".join(replaced[-REPLACED_KEPT:]),
            firm=firm,
        )
        fields = sum(owner.model_dump().items(), ())
        try:
            self._redis.send(
                [
                    first_beat(self._redis),
                    ("HSET", self._keys.owner, *fields),
                    ("SET", self._keys.epoch, self._claimant.epoch),
                ]
            )
        except RedisFailure as error:
            if not (error.is_full and self._is_ours(before)):  # its owner may still delete keys
                raise
        self.has_new_claim |= bool(found.owner) and not self._is_ours(found.owner)
        self._has_claimed, self.is_standby = True, False

    def _is_ours(self, owner: Owner | None) -> bool:
        return bool(
            owner and (owner.library, owner.home) == (self._claimant.library, self._claimant.home)
        )

    def _look(self) -> _Found:
        keys, names = self._keys, list(Owner.model_fields)
        values, epoch, position = self._redis.send(
            [
                ("HMGET", keys.owner, *names),
                ("GET", keys.epoch),
                ("GET", keys.position),
            ]
        )
        fields = {name: value for name, value in zip(names, values, strict=True) if value}
        topic_id, _, offset = (position or b"").decode().partition(" ")
        return _Found(
            Owner.model_validate(fields) if fields else None,
            int(epoch or 0),
            int(offset) if topic_id == self._progress.topic_id else 0,
        )
