"""Following OpenAlex."""

import hashlib
import os
from contextlib import closing
from pathlib import Path
from typing import Annotated, Literal

import typer

from p2v_stream.cli.options import KAFKA, with_settings
from p2v_stream.cli.service import as_service
from p2v_stream.embedded.api import P2V
from p2v_stream.errors import P2VError
from p2v_stream.formats.reading import Reading
from p2v_stream.model.feeding import quietly
from p2v_stream.settings import TRAINING, Settings

# Training saves the whole library, so it takes more at once.
PAGES_FOR_TRAINING, PAGES_FOR_KAFKA = 100, 10


@with_settings(*KAFKA, *TRAINING, "threads")
def harvest(
    service: Annotated[Literal["openalex"], typer.Argument(help="The service to follow")],
    filter: Annotated[str, typer.Option(help="An OpenAlex filter, as in topics.id:T10048")],
    settings: Settings,
    state: Annotated[
        Path | None, typer.Option(help="The library to train", envvar="P2V_STATE")
    ] = None,
    publish: Annotated[bool, typer.Option("--publish", help="Send to Kafka instead")] = False,
    once: Annotated[bool, typer.Option("--once", help="Stop on catching up")] = False,
    every: Annotated[float, typer.Option(help="Hours between rounds", metavar="HOURS")] = 24,
    by_update: Annotated[
        bool, typer.Option("--by-update", help="Ask what has changed, which needs a paid plan")
    ] = False,
    progress: Annotated[Path | None, typer.Option(help="The file to resume from")] = None,
    url: Annotated[str, typer.Option(help="The API's address")] = "https://api.openalex.org",
) -> None:
    """Follow a filter into a library or into Kafka. The key is read from OPENALEX_API_KEY."""
    from p2v_stream.harvest.harvester import Harvester
    from p2v_stream.harvest.openalex import OpenAlex

    if not (filter := filter.strip(" ,")):
        raise P2VError("--filter is empty. For all of OpenAlex, train on its snapshot.")
    if not 0 < every <= 24 * 366:
        raise P2VError(f"--every takes hours, above 0 and up to a year's, not {every}.")
    if not (state or publish):
        raise P2VError("Give --state DIR to train a library, or --publish to send to Kafka.")
    library = None if publish else state

    def deliver(works: Path) -> None:
        if library:
            P2V(library, **settings.model_dump(exclude_unset=True)).train(works, format=service)
        else:
            from p2v_stream.streaming.ingest.publish import publish as send

            send(Reading(works, service), settings, quietly)

    followed = filter if library else f"{settings.kafka} {settings.namespace} {filter}"
    name = f"harvest-{hashlib.sha256(followed.encode()).hexdigest()[:12]}.json"
    progress = progress or (library or Path()) / name
    pages = PAGES_FOR_TRAINING if library else PAGES_FOR_KAFKA
    stop = as_service()
    with closing(OpenAlex(url, os.environ.get("OPENALEX_API_KEY", "").strip(), stop)) as api:
        harvester = Harvester(api, filter, progress, deliver, pages, stop, by_update)
        if once:
            harvester.catch_up()
        else:
            harvester.follow(every * 3600)


PANEL, COMMANDS = "Services", (harvest,)
