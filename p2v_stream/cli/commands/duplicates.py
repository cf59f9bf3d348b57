"""Papers that the library may hold twice."""

import logging

from p2v_stream.cli.options import Json, State
from p2v_stream.cli.terminal import print_json, print_records
from p2v_stream.embedded.api import P2V

SHOWN = ("published", "venue", "volume", "pages", "title", "retracted")

log = logging.getLogger(__name__)


def duplicates(state: State, json: Json = False) -> None:
    """List the papers that are likely to be one work. With --json, as merges for `p2v train`."""
    library = P2V(state)
    pairs = library.duplicates()
    if json:
        for pair in pairs:
            print_json(pair)
    elif not pairs:
        print("No likely duplicates were found.")
    else:
        print_records(
            [
                {"pair": number, "action": action, "id": id} | {k: paper.get(k) for k in SHOWN}
                for number, pair in enumerate(pairs, 1)
                for action, id in (("keep", pair["merged_into"]), ("merge", pair["id"]))
                for paper in [library.paper(id)]
            ]
        )
        log.info("To join them, save the list with --json, and give that file to `p2v train`.")


PANEL, COMMANDS = "Questions", (duplicates,)
