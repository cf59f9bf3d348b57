"""surface.txt pins the names that the manual shows, since programs may rely on those.

After adding to the manual, run `python -m tests.promises.test_public_surface`. A line is removed
only by hand, with its upgrade step in CHANGELOG.md.
"""

import inspect
import json
import re
from pathlib import Path
from typing import get_args

import typer

import p2v_stream
from p2v_stream.alerts.reasons import Alert
from p2v_stream.answers.people.disambiguation import Person
from p2v_stream.answers.people.ranking import AuthorResult
from p2v_stream.answers.reviewers.types import Reviewer
from p2v_stream.cli import app
from p2v_stream.embedded.rebuilding import Rebuilt
from p2v_stream.embedded.summary import Summary
from p2v_stream.embedded.training import Report
from p2v_stream.forecast.influence import Forecast
from p2v_stream.library.outside import Missing
from p2v_stream.settings import Settings
from p2v_stream.snapshot.snapshot import Result
from p2v_stream.streaming.connections.redis import Keys
from p2v_stream.streaming.connections.topics import Topics
from p2v_stream.streaming.sinks.redis.forecasts import FIELDS as FORECAST_FIELDS
from p2v_stream.web.app import create_app

ROOT = Path(__file__).parents[2]
PINNED = Path(__file__).with_name("surface.txt")
ANSWERS = Result, AuthorResult, Forecast, Person, Report, Summary, Missing, Rebuilt, Alert, Reviewer

# Each generator gives lines of surface.txt, each with the names that the manual must have for it.


def need(is_required):
    return "required" if is_required else "optional"


def python_api():
    for name in p2v_stream.__all__:
        yield f"python {name}", [name]
        for method, function in inspect.getmembers(getattr(p2v_stream, name), inspect.isfunction):
            if method == "__init__":
                yield from arguments(f"python {name}", function, name)
            elif method[0] != "_":
                yield f"python {name}.{method}", [method]
                yield from arguments(f"python {name}.{method}", function, method)
    for answer in ANSWERS:
        yield from ((f"answer {answer.__name__} {key}", [key]) for key in answer.__annotations__)


def arguments(line, function, name):
    for place, given in enumerate(list(inspect.signature(function).parameters.values())[1:], 1):
        if given.kind is given.POSITIONAL_OR_KEYWORD:
            yield f"{line} {place} {need(given.default is given.empty)}", [name]
        if given.default is not given.empty:
            yield f"{line} {given.name}=", [name, given.name]
        if given.kind is given.VAR_KEYWORD:
            for shared in get_args(given.annotation):
                yield from ((f"{line} {key}=", [name, key]) for key in shared.__annotations__)


def flags(command, *words):
    line = " ".join(["command", *words])
    yield line, words
    for parameter in command.params:
        if parameter.param_type_name == "option":
            flag = parameter.opts[0]
            name = parameter.name if parameter.name in Settings.model_fields else flag
            yield f"{line} {flag} {need(parameter.required)}", [*words, name]
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from flags(subcommand, *words, word)


def events():
    for file in (ROOT / "schemas").glob("*.schema.json"):
        kind, schema = file.name.removesuffix(".schema.json"), json.loads(file.read_text())
        for key in schema["properties"] if kind != "delta" else ():  # only our services read those
            yield f"event {kind} {key} {need(key in schema['required'])}", [key]


def routes():
    for path, methods in create_app(Path("state")).openapi()["paths"].items():
        names = path.removeprefix("/api/v1").split("/")[1:]
        for method, route in methods.items():
            yield f"route {method} {path}", names
            for given in route.get("parameters", []):
                yield f"route {method} {path} {given['name']}", [*names, given["name"]]


def services():
    keys = Keys("p2v")
    in_redis = keys.paper("ID"), keys.alias("ID"), keys.author("ID"), keys.snapshot, keys.index
    for kind, names in (
        ("setting", Settings.model_fields),
        ("topic", vars(Topics.of(Settings())).values()),
        ("redis", (*in_redis, *FORECAST_FIELDS)),
    ):
        yield from ((f"{kind} {name}", words_of(name.removesuffix("ID"))) for name in names)


def offered():
    commands = flags(typer.main.get_command(app), "p2v")
    return dict([*python_api(), *commands, *events(), *routes(), *services()])


def words_of(code):
    return set(re.findall(r"[\w-]+", code))


def shown():
    """What is offered, and has its names in the manual's code or examples."""
    manual = "".join(page.read_text() for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    known = words_of(" ".join(re.findall(r"```.*?```|`.*?`", manual, re.DOTALL)))
    return {line for line, names in offered().items() if known.issuperset(names)}


def pinned():
    return set(PINNED.read_text().splitlines())


def lacking(lines):
    """The pinned lines that are not among these. What has become optional can still be given."""
    return pinned() - set(lines) - {line.replace(" optional", " required") for line in lines}


def test_nothing_that_is_pinned_has_gone():
    assert lacking(offered()) == set()


def test_what_the_manual_shows_is_pinned_and_no_more():
    assert shown() - pinned() == set()
    assert lacking(shown()) == set()


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for line in sorted(pinned() | shown())))
