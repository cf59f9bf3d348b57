"""Following OpenAlex, or an OAI-PMH repository."""

import datetime
import hashlib
import os
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from p2v_stream.cli.options import KAFKA, with_settings
from p2v_stream.cli.service import as_service
from p2v_stream.embedded.api import P2V
from p2v_stream.errors import P2VError
from p2v_stream.formats.reading import NoEvents, Reading
from p2v_stream.model.feeding import quietly
from p2v_stream.settings import TRAINING, Settings
from p2v_stream.state.folder import FolderInUse

# Training ends with a checkpoint, so it takes more at once.
PAGES_FOR_TRAINING, PAGES_FOR_KAFKA = 100, 10
BUSY_SECONDS = 60  # before a library that another process is writing is tried again
OPENALEX = "https://api.openalex.org"


def _of(service: str, *names: str, **options: Any) -> Any:
    return typer.Option(*names, rich_help_panel=service, **options)


@with_settings(*KAFKA, *TRAINING, "threads")
def harvest(
    service: Annotated[Literal["openalex", "oai"], typer.Argument(help="The service to follow")],
    settings: Settings,
    repository: Annotated[
        str | None, typer.Argument(help="For oai, the repository's base URL", metavar="[URL]")
    ] = None,
    state: Annotated[
        Path | None, typer.Option(help="The library to train", envvar="P2V_STATE")
    ] = None,
    publish: Annotated[bool, typer.Option("--publish", help="Send to Kafka instead")] = False,
    once: Annotated[bool, typer.Option("--once", help="Stop on catching up")] = False,
    every: Annotated[float, typer.Option(help="Hours between rounds", metavar="HOURS")] = 24,
    progress: Annotated[Path | None, typer.Option(help="The file to resume from")] = None,
    filter: Annotated[str | None, _of("OpenAlex", help="As in topics.id:T10048")] = None,
    by_update: Annotated[
        bool, _of("OpenAlex", "--by-update", help="Ask what has changed, which needs a paid plan")
    ] = False,
    url: Annotated[str, _of("OpenAlex", help="The API's address")] = OPENALEX,
    set_spec: Annotated[str | None, _of("OAI-PMH", "--set", help="Follow only this set")] = None,
    metadata_prefix: Annotated[
        Literal["arXivRaw", "arXiv", "oai_dc"] | None,
        _of("OAI-PMH", help="The format (the first of these that is offered)"),
    ] = None,
    since: Annotated[
        datetime.datetime | None,
        _of("OAI-PMH", formats=["%Y-%m-%d", "%Y"], help="Skip records unchanged since this day"),
    ] = None,
) -> None:
    """Follow a service into a library or into Kafka. OpenAlex's key is in OPENALEX_API_KEY."""
    from p2v_stream.harvest.harvester import Harvester
    from p2v_stream.harvest.oai import OaiRepository
    from p2v_stream.harvest.openalex import OpenAlex
    from p2v_stream.harvest.service import Service

    if not 0 < every <= 24 * 366:
        raise P2VError(f"--every takes hours, above 0 and up to a year's, not {every}.")
    if not (state or publish):
        raise P2VError("Give --state DIR to train a library, or --publish to send to Kafka.")
    library, stop = None if publish else state, as_service()
    source: Service
    if service == "oai":
        if not repository or filter or by_update or url != OPENALEX:
            raise P2VError("Write `p2v harvest oai URL`, and choose records with --set or --since.")
        source = OaiRepository(repository, set_spec, metadata_prefix, since and since.date(), stop)
    else:
        if repository or set_spec or metadata_prefix or since:
            raise P2VError("A URL, --set and the like are for oai. OpenAlex takes --filter.")
        if not (filter := (filter or "").strip(" ,")):
            raise P2VError("--filter is empty. For all of OpenAlex, train on its snapshot.")
        key = os.environ.get("OPENALEX_API_KEY", "").strip()
        source = OpenAlex(url, key, filter, by_update, stop)

    def deliver(records: Path) -> None:
        with suppress(NoEvents):  # they have been set aside, and would only come again
            if library:
                _train(library, settings, records, source.format)
            else:
                from p2v_stream.streaming.ingest.publish import publish as send

                send(Reading(records, source.format), settings, quietly)

    where = "" if library else f"{settings.kafka} {settings.namespace} "
    name = f"harvest-{hashlib.sha256((where + source.filter).encode()).hexdigest()[:12]}.json"
    progress = progress or (library or Path()) / name
    pages = PAGES_FOR_TRAINING if library else PAGES_FOR_KAFKA
    with closing(source):
        harvester = Harvester(source, progress, deliver, pages, stop)
        if once:
            harvester.catch_up()
        else:
            harvester.follow(every * 3600)


def _train(library: Path, settings: Settings, records: Path, format: str) -> None:
    from p2v_stream.harvest.http import Unavailable

    try:
        opened = P2V(library, **settings.model_dump(exclude_unset=True))
        opened.train(records, format=format, overwrite=True)  # a source corrects its own records
    except FolderInUse as error:
        raise Unavailable(str(error), BUSY_SECONDS) from None


PANEL, COMMANDS = "Services", (harvest,)
