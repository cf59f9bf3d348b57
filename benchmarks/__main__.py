"""Runs the benchmarks, each in a fresh process, and prints their figures."""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.running import run


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help="which to run, or `live` (default: all)")
    parser.add_argument("--dated", type=Path, help="a real library with dates, as JSON Lines")
    parser.add_argument("--unrelated", type=Path, help="a real library of other fields")
    parser.add_argument(
        "--labelled", type=Path, help="a folder with papers.jsonl.gz and labels.tsv"
    )
    folder = "a folder with papers.jsonl.gz and contexts.jsonl.gz"
    parser.add_argument("--sentences", type=Path, help=folder)
    parser.add_argument("--intents", type=Path, help=f"{folder}, whose lines have an intent")
    parser.add_argument("--translated", type=Path, help="the TALN papers, with english.jsonl.gz")
    parser.add_argument("--ratings", type=Path, help="a folder of reviewers' ratings of expertise")
    parser.add_argument("--exports", type=Path, help="a folder of databases' exports")
    parser.add_argument("--seed", type=int, default=0, help="for the fault campaign")
    parser.add_argument(
        "--papers",
        type=int,
        help="for largest (10 million), ray-cost (1 million), index and search",
    )
    parser.add_argument("--faults", type=int, default=300, help="in the fault campaign")
    options = parser.parse_args()
    calls = {
        "kernel": ("kernel", "against_gensim", 30_000),
        "kernel-million": ("kernel", "against_gensim", 1_000_000),
        "threads": ("kernel", "two_threads", 30_000),
        "command": ("real", "whole_command", options.dated),
        "services": ("services", "intake"),
        "live-real": ("live", "on_a_real_library", options.dated),
        "live-million": ("live", "at_a_million"),
        "stillness": ("stillness", "stored_vectors", options.dated, options.unrelated),
        "titles": ("titles", "on_subject", options.dated),
        "scale": ("scale", "batch_cost"),
        "footprint": ("footprint", "table"),
        "largest": ("largest", "largest", options.papers or 10_000_000),
        "page-cache": ("page_cache", "cold_answers"),
        "shards": ("shards", "quality", options.dated),
        "shards-cost": ("shards", "cost", 600_000),
        "ray": ("cluster_quality", "against_one_process", options.dated),
        "ray-cost": ("cluster_cost", "two_nodes_over_one", options.papers or 1_000_000),
        "rebuild": ("cluster_quality", "rebuilds", options.dated),
        "rebuild-live": ("services", "during_a_rebuild"),
        "similar": ("neighbours", "similar_at_scale"),
        "index": ("index_peers", "against_libraries", options.papers or 200_000),
        "search": ("search", "known_items", options.dated, options.papers or 0),
        "search-million": ("search", "in_generated_library", 1_000_000),
        "filters": ("filters", "filtered_similar"),
        "alerts": ("alerts", "alert_quality", options.dated),
        "reviewers": ("reviewers", "on_a_real_library", options.dated),
        "names": ("names", "split_people", options.dated),
        "soak": ("endurance", "soak"),
        "faults": ("endurance", "faults", options.dated, options.seed, options.faults),
        "sentences": ("sentences", "recall", options.sentences),
        "intents": ("sentences", "intents", options.intents),
        "matching": ("matching", "by_doi", options.exports),
        "citations": ("citations", "round_trip", options.exports),
        "styles": ("matching", "by_style", options.dated),
        "quality": ("real", "time_to_quality", options.dated),
        "day-zero": ("influence", "day_zero", options.dated),
        "small-forecasts": ("influence", "small_libraries", options.dated),
        "arrivals": ("labelled", "arrivals", options.labelled),
        "encoder-languages": ("encoder", "translations", options.translated),
        "encoder-expertise": ("encoder", "expertise", options.ratings),
        "encoder-small": ("encoder", "reading_lists", options.dated),
        "encoder-large": ("encoder", "on_a_dated_library", options.dated, 2002),
        "encoder-cost": ("encoder", "cost", options.dated, options.papers or 5000),
        "norms": ("labelled", "norms", options.labelled),
    }
    if options.names == ["live"]:
        options.names = ["live-real", "live-million", "footprint", "stillness"]
    if unknown := set(options.names) - calls.keys():
        parser.error(f"{', '.join(unknown)}: choose from {', '.join(calls)}")
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", RAYON_NUM_THREADS="1")
    for name in options.names or calls:
        print(name, flush=True)
        if None in calls[name]:
            print("  skipped: it needs a real library; see --help")
            continue
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            process.submit(run, *calls[name]).result()


if __name__ == "__main__":
    main()
