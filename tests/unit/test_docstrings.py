"""The public API describes its arguments and its results."""

import inspect
import re
import typing

import pytest

import p2v_stream

CLASSES = [getattr(p2v_stream, name) for name in p2v_stream.__all__]
METHODS = [
    method
    for kind in CLASSES
    for name, method in inspect.getmembers(kind)
    if inspect.isfunction(method) and not name.startswith("_")
]


def own_types(hint):
    if isinstance(hint, type) and hint.__module__.startswith("p2v_stream"):
        yield hint
    for part in typing.get_args(hint):
        yield from own_types(part)


RESULTS = dict.fromkeys(kind for m in METHODS for kind in own_types(m.__annotations__["return"]))


def described(thing, section):
    """The names under a heading of its docstring that have a description beneath them."""
    text = inspect.cleandoc(thing.__doc__ or "")
    assert text, "it has no docstring"
    body = re.search(rf"^{section}\n-+\n(.*?)(\n\n|\Z)", text, re.M | re.S)
    entries = re.findall(r"^(\S.*)\n +\S", body[1], re.M) if body else []
    return {name.lstrip("*") for entry in entries for name in entry.split(", ")}


def arguments(function):
    return set(inspect.signature(function).parameters) - {"self"} if function else set()


@pytest.mark.parametrize("kind", CLASSES)
def test_a_public_class_describes_its_arguments_and_has_an_example(kind):
    assert described(kind, "Parameters") == arguments(vars(kind).get("__init__"))
    assert ">>> " in kind.__doc__


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.__qualname__)
def test_a_public_method_describes_its_arguments_and_its_result(method):
    assert described(method, "Parameters") == arguments(method)
    assert bool(described(method, "Returns")) == (method.__annotations__["return"] is not None)


@pytest.mark.parametrize("kind", RESULTS)
def test_a_type_that_is_returned_describes_its_fields(kind):
    assert described(kind, "Attributes") == set(kind.__annotations__)
