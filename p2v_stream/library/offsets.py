"""How far each partition of the input topics has been applied."""

from p2v_stream.events.delta import Delta
from p2v_stream.storage.store import Store


class AppliedOffsets(dict[str, int]):
    """The highest offset applied, by "topic id:partition"."""

    def __init__(self, store: Store) -> None:
        saved = store.facts("offsets", lambda: {"highest": {**self}, "epochs": {**self.epochs}})
        super().__init__(saved.get("highest", {}))
        self.epochs: dict[str, int] = saved.get("epochs", {})  # of the leaders that gave them

    def admit(self, delta: Delta) -> bool:
        """Whether to apply it.

        A worker that restarts sends old deltas again, which must not undo newer ones. A delta
        that has overtaken one whose sending failed is passed over too, as both will come again.
        An old offset from a newer leader is new: Kafka has lost the end of its log.
        """
        if delta.origin is None:
            return True
        origin = delta.origin
        source = f"{origin.topic_id}:{origin.partition}"
        offset, epoch = self.get(source, -1), self.epochs.get(source, -1)
        is_known = min(epoch, origin.epoch) >= 0
        is_new = (
            origin.epoch > epoch if is_known and origin.epoch != epoch else origin.offset > offset
        )
        if not is_new or origin.after > offset:
            return False
        self[source], self.epochs[source] = origin.offset, origin.epoch
        return True
