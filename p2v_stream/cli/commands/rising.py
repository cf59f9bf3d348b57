"""Papers that are gaining citations."""

import logging
from typing import Unpack

from p2v_stream.answers.options import Options
from p2v_stream.cli.filters import filtered
from p2v_stream.cli.options import Count, Json, State
from p2v_stream.cli.rankings import Out, RankingOutput
from p2v_stream.embedded.api import P2V
from p2v_stream.forecast.influence import forecast_note

log = logging.getLogger(__name__)


@filtered
def rising(
    state: State,
    k: Count = 10,
    json: Json = False,
    out: Out = None,
    **options: Unpack[Options],
) -> None:
    """Rank recent papers by how far their forecast exceeds their last 12 months."""
    library = P2V(state)
    with RankingOutput(library, json, out, options.get("offset", 0)) as answers:
        found = library.rising(k, **options)
        answers.add(found)
    if found and not json:
        log.info("%s", forecast_note(found[0]["after"]))


PANEL, COMMANDS = "Questions", (rising,)
