"""`p2v mcp`, through the official client."""

import asyncio
import json
import os

import pytest
from mcp import Client, StdioServerParameters
from typer.testing import CliRunner

from p2v_stream import P2V
from p2v_stream.cli import app
from p2v_stream.cli.mcp_server import create_server
from tests.helpers import P2V_COMMAND, PAPERS, UNSEEN, ids

ID = PAPERS[5]["id"]


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    P2V(folder := tmp_path_factory.mktemp("mcp"), threads=1, effort=0.01).train(PAPERS)
    return folder


def session(server, *calls):
    """The tools that it lists, and the result of each call."""

    async def talk():
        async with Client(server, read_timeout_seconds=120) as client:
            tools = (await client.list_tools()).tools
            return tools, [await client.call_tool(*call) for call in calls]

    return asyncio.run(talk())


def test_the_command_serves_read_only_tools_on_its_standard_streams(state):
    words = ["mcp", "--state", str(state)]
    command = StdioServerParameters(command=str(P2V_COMMAND), args=words, env=dict(os.environ))
    tools, [found] = session(command, ("search", {"query": "galaxy", "k": 3}))
    assert {tool.name: tool.annotations.read_only_hint for tool in tools} == dict.fromkeys(
        ("search", "similar", "recommend", "paper", "influence"), True
    )
    assert ids(json.loads(found.content[0].text)["results"]) == ids(P2V(state).search("galaxy", 3))


def test_each_tool_gives_pythons_answer(state):
    library, draft = P2V(state), {name: UNSEEN[0][name] for name in ("title", "abstract")}
    _, results = session(
        create_server(library),
        ("search", {"query": "orbit OR genome", "since": 2020, "sort": "newest"}),
        ("similar", {"ids": [ID], "k": 5}),
        ("recommend", draft),
        ("recommend", {"context": draft["title"]}),
        ("paper", {"id": ID}),
        ("influence", {"ids": [ID]}),
    )
    *rankings, paper, forecasts = (result.structured_content for result in results)
    assert [ids(ranking["results"]) for ranking in rankings] == [
        ids(library.search("orbit OR genome", since=2020, sort="newest")),
        ids(library.similar(ID, 5)),
        ids(library.recommend(draft)),
        ids(library.recommend(draft["title"])),
    ]
    assert all(ranking["results"][0]["authors"] for ranking in rankings)
    assert (paper, forecasts["results"]) == (library.paper(ID), library.influence(ID))


def test_a_failure_tells_the_agent_its_cause(state):
    causes = {
        "No paper has the id": ("paper", {"id": "nothing"}),
        "Give a draft's title": ("recommend", {}),
        "No paper has the field": ("search", {"query": "galaxy", "where": ["shelf=A"]}),
        "less than or equal to 100": ("search", {"query": "galaxy", "k": 101}),
    }
    _, results = session(create_server(P2V(state)), *causes.values())
    for cause, result in zip(causes, results, strict=True):
        assert result.is_error and cause in result.content[0].text


def test_a_wrong_folder_or_a_missing_extra_fails_at_the_start(tmp_path, monkeypatch):
    words = ["mcp", "--state", str(tmp_path)]
    assert "holds no library" in str(CliRunner().invoke(app, words).exception)
    monkeypatch.setattr("p2v_stream.cli.commands.mcp.find_spec", lambda _: None)
    assert "needs the mcp extra" in str(CliRunner().invoke(app, words).exception)
