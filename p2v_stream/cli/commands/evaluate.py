"""Commands that score a library. They import scikit-learn late, as it is slow to load."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from p2v_stream.cli.options import Json, State, with_settings
from p2v_stream.cli.terminal import print_json, print_table, progress_bars
from p2v_stream.events.ids import canonical_id
from p2v_stream.formats.files.output import check_place, check_suffix
from p2v_stream.formats.queries.id_files import read_labels
from p2v_stream.library.ids import Ids
from p2v_stream.settings import TRAINING, Settings, checked, read_settings, write_settings
from p2v_stream.snapshot.reader import Reader

LabelsFile = Annotated[
    Path | None, typer.Option(help="An id and a label on each line, as in TSV or CSV")
]

log = logging.getLogger(__name__)


@with_settings("seed", "threads")
def evaluate(
    settings: Settings, state: State, labels: LabelsFile = None, json: Json = False
) -> None:
    """Score the library's vectors, beside simple baselines."""
    from p2v_stream.evaluation.report import evaluate

    with Reader(state, settings).snapshot() as snapshot, progress_bars() as progress:
        scores = list(evaluate(snapshot.model, _labelled_rows(snapshot.ids, labels), progress))
    if json:
        for score in scores:
            print_json(score)
        return
    names = sorted({name for score in scores for name in score["baselines"]})
    rows = []
    for score in scores:
        figures = [score["score"], *map(score["baselines"].get, names)]
        rows.append(
            [score["task"], score["measure"], *("" if f is None else f"{f:.3f}" for f in figures)]
        )
    print_table(["task", "measure", "vectors", *names], rows)


@with_settings("seed", "threads")
def tune(
    settings: Settings,
    state: State,
    out: Annotated[Path, typer.Option(help="The settings file to write")] = Path("p2v.toml"),
    labels: LabelsFile = None,
    trials: Annotated[int, typer.Option(min=1, help="The most settings to try")] = 12,
) -> None:
    """Search for better weights, and write them to a settings file."""
    from p2v_stream.evaluation.tuning import tune

    check_place(out)
    check_suffix(out, "a settings file", [".toml"])
    written = read_settings(out) if out.exists() else {}
    checked(written)  # only a settings file is ever written over
    kept = {name: value for name, value in written.items() if name not in TRAINING}
    with Reader(state, settings).snapshot() as snapshot, progress_bars() as progress:
        model = snapshot.model
        tuned = tune(model, _labelled_rows(snapshot.ids, labels), trials, progress)
    write_settings(out, kept | model.settings.chosen() | tuned.choice)
    if tuned.choice:
        print(f"The mean score rose from {tuned.score_before:.3f} to {tuned.score:.3f}.")
        print(f"To use it: p2v train --batch --config {out} --state {state}")
    else:
        print(f"Nothing beat the library's own settings ({tuned.score:.3f}); {out} holds them.")


def _labelled_rows(ids: Ids, path: Path | None) -> list[tuple[int, str]] | None:
    if not path:
        return None
    find, labels = ids.find_paper, read_labels(path)
    rows = [(find(canonical_id(name)), label) for name, label in labels]
    known = [(row, label) for row, label in rows if row is not None]
    if unknown := len(rows) - len(known):
        log.warning("Lines of %s that name no paper of the library: %d", path, unknown)
    return list(dict.fromkeys(known))


PANEL, COMMANDS = "On files", (evaluate, tune)
