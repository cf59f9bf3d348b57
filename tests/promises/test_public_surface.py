"""Each line of surface.txt is something that a program may rely on. None may ever go.

After adding to the public surface, run `python -m tests.promises.test_public_surface`.
"""

import inspect
import json
from pathlib import Path

import typer

import p2v_stream
from p2v_stream.alerts.reasons import Alert
from p2v_stream.answers.authors import AuthorResult
from p2v_stream.answers.influence.forecast import Forecast
from p2v_stream.answers.people.disambiguation import Person
from p2v_stream.cli import app
from p2v_stream.embedded.rebuilding import Rebuilt
from p2v_stream.embedded.summary import Summary
from p2v_stream.embedded.training import Report
from p2v_stream.library.outside import Missing
from p2v_stream.settings import Settings
from p2v_stream.snapshot.snapshot import Result
from p2v_stream.streaming.connections.redis import Keys
from p2v_stream.streaming.connections.topics import Topics
from p2v_stream.streaming.sinks.redis.layout import FORECAST_FIELDS
from p2v_stream.web.app import create_app

PINNED = Path(__file__).with_name("surface.txt")
SCHEMAS = Path(__file__).parents[2] / "schemas"


def python_api():
    for name in p2v_stream.__all__:
        yield f"python {name}"
        for method, function in inspect.getmembers(getattr(p2v_stream, name)):
            if inspect.isfunction(function) and (method == "__init__" or method[0] != "_"):
                for place, given in enumerate(inspect.signature(function).parameters.values()):
                    at = place if given.kind is given.POSITIONAL_OR_KEYWORD else "keyword"
                    need = "required" if given.default is given.empty else "optional"
                    yield f"python {name}.{method} {at} {given.name} {need}"
    for answer in (
        Result,
        AuthorResult,
        Forecast,
        Person,
        Report,
        Summary,
        Missing,
        Rebuilt,
        Alert,
    ):
        yield from (f"answer {answer.__name__} {key}" for key in answer.__annotations__)


def flags(command, name="p2v"):
    for parameter in command.params:
        need = "required" if parameter.required else "optional"
        yield from (f"command {name} {flag} {need}" for flag in parameter.opts)
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from flags(subcommand, f"{name} {word}")


def events():
    for file in SCHEMAS.glob("*.schema.json"):
        schema = json.loads(file.read_text())
        for key in schema["properties"]:
            need = "required" if key in schema["required"] else "optional"
            yield f"event {file.name.removesuffix('.schema.json')} {key} {need}"


def routes():
    for path, methods in create_app(Path("state")).openapi()["paths"].items():
        for method, route in methods.items():
            yield f"route {method} {path}"
            yield from (f"route {method} {path} {p['name']}" for p in route.get("parameters", []))


def surface():
    keys = Keys("p2v")
    in_redis = keys.paper("ID"), keys.alias("ID"), keys.author("ID"), keys.snapshot, keys.index
    return {
        *python_api(),
        *flags(typer.main.get_command(app)),
        *events(),
        *routes(),
        *(f"setting {name}" for name in Settings.model_fields),
        *(f"topic {name}" for name in vars(Topics.of(Settings())).values()),
        *(f"redis {name}" for name in (*in_redis, *FORECAST_FIELDS)),
    }


def test_nothing_that_was_released_has_gone():
    """What has become optional can still be given."""
    offered = surface() | {line.replace(" optional", " required") for line in surface()}
    assert set(PINNED.read_text().splitlines()) - offered == set()


def test_nothing_has_become_public_by_accident():
    assert surface() - set(PINNED.read_text().splitlines()) == set()


if __name__ == "__main__":
    lines = surface().union(PINNED.read_text().splitlines())
    PINNED.write_text("".join(f"{line}\n" for line in sorted(lines)))
