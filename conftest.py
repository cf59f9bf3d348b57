"""Gives each docstring's examples an empty folder, and `P2V`'s the library of its first one."""

import doctest
from contextlib import chdir

import pytest

from p2v_stream import P2V

collect_ignore = ["p2v_stream/streaming/sinks/redis/client.py"]  # tests/services runs its example


@pytest.fixture(scope="session")
def example_library(tmp_path_factory):
    names = {"P2V": P2V}
    with chdir(folder := tmp_path_factory.mktemp("example")):
        for example in doctest.DocTestParser().get_examples(P2V.__doc__):
            exec(example.source, names)
    return P2V(folder / "library")


def is_of_p2v(name):
    return ".P2V" in name or ".embedded.methods." in name


@pytest.fixture(autouse=True)
def _api_examples(request):
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
        if is_of_p2v(request.node.name):
            names = request.getfixturevalue("doctest_namespace")
            names["P2V"] = P2V
            names["library"] = request.getfixturevalue("example_library")
