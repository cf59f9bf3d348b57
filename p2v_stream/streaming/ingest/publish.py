"""Files to Kafka."""

from contextlib import closing

from p2v_stream.events.delta import Rejection
from p2v_stream.events.schema import MAX_EVENT_BYTES, key_of
from p2v_stream.formats.reading import Reading
from p2v_stream.model.feeding import Progress
from p2v_stream.settings import Settings
from p2v_stream.streaming.connections.topics import Sender, Topics, create_topics, kafka_errors


def publish(reading: Reading, settings: Settings, progress: Progress) -> None:
    """Sends bad lines too, so that they reach the rejected topic and the library's count."""
    topic = Topics.of(settings).papers
    with kafka_errors(settings):
        create_topics(settings)
        with closing(Sender(settings)) as sender:
            try:
                for count, entry in enumerate(reading, 1):
                    if isinstance(entry.event, Rejection):
                        sender.send(topic, entry.line[: MAX_EVENT_BYTES + 1])
                    else:
                        sender.send(topic, entry.line, key=key_of(entry.event).encode())
                    progress("Publishing", count, None)
            finally:
                sender.confirm()
    reading.check()
