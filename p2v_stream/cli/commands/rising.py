"""Papers that are gaining citations."""

import logging

from p2v_stream.answers.influence.forecast import forecast_note
from p2v_stream.cli.filters import Since, Until, Where, filtered
from p2v_stream.cli.options import Count, Json, State
from p2v_stream.cli.paging import Offset, Sort
from p2v_stream.cli.rankings import Out, RankingOutput
from p2v_stream.embedded.api import P2V

log = logging.getLogger(__name__)


def rising(
    state: State,
    where: Where = None,
    since: Since = None,
    until: Until = None,
    sort: Sort = "relevance",
    k: Count = 10,
    offset: Offset = 0,
    json: Json = False,
    out: Out = None,
) -> None:
    """Rank recent papers by how far their forecast exceeds their last 12 months."""
    library = P2V(state)
    with RankingOutput(library, json, out, offset) as answers:
        found = library.rising(k, offset=offset, sort=sort, **filtered(where, since, until))
        answers.add(found)
    if found and not json:
        log.info("%s", forecast_note(found[0]["after"]))


PANEL, COMMANDS = "Questions", (rising,)
