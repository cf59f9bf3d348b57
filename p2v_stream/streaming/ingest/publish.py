"""Files to Kafka."""

import logging
from contextlib import closing

from p2v_stream.events.delta import Rejection
from p2v_stream.events.schema import MAX_EVENT_BYTES, key_of
from p2v_stream.formats.reading import Reading
from p2v_stream.model.feeding import Progress
from p2v_stream.settings import Settings
from p2v_stream.streaming.connections import topics

CUT_FROM = "p2v-cut-from"  # a header: the bytes of an event that its topic could not take whole

log = logging.getLogger(__name__)


def publish(reading: Reading, settings: Settings, progress: Progress) -> None:
    """Sends bad lines too, so that they reach the rejected topic and the library's count."""
    topic = topics.Topics.of(settings).papers
    with topics.kafka_errors(settings):
        with closing(topics.admin(settings)) as admin:
            topics.ensure_topics(admin, settings)
            room = topics.largest_messages(admin, [topic])[topic] - topics.FRAMING_BYTES
        with closing(topics.Sender(settings)) as sender:
            try:
                for count, entry in enumerate(reading, 1):
                    id = None if isinstance(entry.event, Rejection) else key_of(entry.event)
                    line, headers = entry.line if id else entry.line[: MAX_EVENT_BYTES + 1], []
                    if len(line) > room:
                        said = "%s will be set aside: %s takes %d bytes (max.message.bytes)"
                        log.warning(said, id or "A record", topic, room)
                        line, headers = line[:room], [(CUT_FROM, b"%d" % len(entry.line))]
                    sender.send(topic, line, key=id and id.encode(), headers=headers)
                    progress("Publishing", count, None)
            finally:
                sender.confirm()
    reading.check()
