"""Scores each blend beside its parts on thinned copies of libraries, and may fit it first."""

import argparse
import logging
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import tomli_w

from benchmarks.blends.fitting import fit
from benchmarks.blends.thinning import copies, read_split
from benchmarks.blends.trials import PARTS, Trial, trained, trials
from p2v_stream.answers import blend

HEADER = "# Written by `python -m benchmarks.blends --fit`; see docs/answers.md.\n\n"

log = logging.getLogger(__name__)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.blends", description=__doc__)
    parser.add_argument(
        "libraries",
        nargs="+",
        type=_library,
        metavar="FOLDER[:YEAR]",
        help="holds papers.jsonl.gz and perhaps contexts.jsonl.gz; nothing from YEAR on is used",
    )
    parser.add_argument("--fit", type=Path, metavar="FILE", help="fit weights, and write them here")
    options = parser.parse_args(arguments)

    asked: defaultdict[tuple[str, str, str], list[Trial]] = defaultdict(list)
    for folder, year in options.libraries:
        for kind, copy in copies(read_split(folder, year)):
            log.info("Training %s, %s", folder.name, kind)
            for trial in trials(trained(copy), copy):
                asked[trial.evidence.question, folder.name, kind].append(trial)

    tables = dict(blend.shipped())
    if options.fit:
        for question in {key[0] for key in asked}:
            tables[question] = fit([t for key in asked if key[0] == question for t in asked[key]])
        options.fit.write_text(HEADER + tomli_w.dumps(tables), "utf-8")

    print("question", "library", "copy", "trials", "blend", *PARTS, sep="\t")
    for key, some in sorted(asked.items(), key=lambda item: item[0][:2]):
        scores = [fmean(trial.score(tables[key[0]]) for trial in some)]
        scores += [fmean(trial.parts[part] for trial in some) for part in PARTS]
        print(*key, len(some), *(f"{score:.3f}" for score in scores), sep="\t")


def _library(argument: str) -> tuple[Path, int | None]:
    name, _, year = argument.rpartition(":")
    folder, before = (Path(name), int(year)) if name and year.isdigit() else (Path(argument), None)
    if not (folder / "papers.jsonl.gz").is_file():
        raise argparse.ArgumentTypeError(f"{folder} holds no papers.jsonl.gz")
    return folder, before


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    main()
