import os
import socket
from contextlib import closing
from http.client import HTTPConnection

import pytest
from typer.testing import CliRunner

from p2v_stream.cli import app
from p2v_stream.cli.commands import serve
from p2v_stream.errors import P2VError
from p2v_stream.web.server import Server
from tests.helpers import PAPERS, p2v
from tests.web.serving import Api, served

TOKEN = "open-sesame"


def test_the_command_serves_loopback_keeps_its_token_and_stops_cleanly(state, tmp_path):
    log = tmp_path / "log"
    with served(state, log, P2V_TOKEN=TOKEN) as server:
        assert server.url.startswith("http://127.0.0.1:")
        assert server.http.get("/api/v1/stats").status_code == 401
        server.http.headers["Authorization"] = f"Bearer {TOKEN}"
        assert server.http.get("/api/v1/stats").json()["papers"] == len(PAPERS)
        for host, status in (("localhost:1", 200), ("[::1]:1", 200), ("other.example", 400)):
            assert server.http.get("/api/v1/stats", headers={"Host": host}).status_code == status
        policy = server.http.get("/").headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        metrics = server.http.get("/metrics").text
        with closing(HTTPConnection(server.url.removeprefix("http://"))) as stalled:
            stalled.request("POST", "/api/v1/infer", headers={"Content-Length": "9"})
            assert server.http.get("/healthz").is_success
            server.terminate()
            assert server.wait(60) == 0
    helped = p2v("serve", "--help", env=os.environ | {"P2V_TOKEN": TOKEN}).stdout
    assert "P2V_TOKEN" in helped and TOKEN not in log.read_text() + metrics + helped
    assert "Traceback" not in log.read_text()


def test_allowed_hosts_are_answered_as_users_write_them_and_so_are_addresses(state, tmp_path):
    hosts = "https://Papers.example:8443/, *.lab.example"
    with served(state, tmp_path / "log", P2V_ALLOWED_HOSTS=hosts) as server:
        good = "papers.example:8443", "a.lab.example", "localhost", "172.18.0.5:8000"
        for host in (*good, "other.example", "1.2.3.4.other.example"):
            reply = server.http.get("/healthz", headers={"Host": host})
            assert reply.status_code == (200 if host in good else 400), host


@pytest.fixture
def listened(monkeypatch):
    """The addresses that a server asks for. Whatever they are, it gets loopback."""
    addresses, create = [], socket.create_server

    def on_loopback(address, family):
        addresses.append(address[0])
        return create(("127.0.0.1", 0))

    monkeypatch.setattr(socket, "create_server", on_loopback)
    monkeypatch.setattr(Server, "run", lambda server: server._listener.close())
    return addresses


@pytest.mark.parametrize("host", ["0.0.0.0", "0", "", "::", "192.0.2.1", "2001:db8::1"])
def test_off_loopback_with_no_token_it_refuses_before_it_listens_or_trains(
    tmp_path, listened, host
):
    (papers := tmp_path / "papers.jsonl").write_text('{"id": "a"}')
    with pytest.raises(P2VError, match=r"P2V_TOKEN.*--public"):
        serve.serve(tmp_path / "state", [papers], host=host, allowed_hosts="papers.example")
    assert not listened and not (tmp_path / "state").exists()


@pytest.mark.parametrize(
    ("variables", "starts"),
    [
        ({"P2V_TOKEN": TOKEN}, True),
        ({"P2V_PUBLIC": "true"}, True),
        ({"P2V_HOST": "localhost"}, True),
        ({"P2V_TOKEN": ""}, False),
        ({"P2V_PUBLIC": "false"}, False),
        ({"P2V_PUBLIC": ""}, False),
    ],
)
def test_the_images_address_needs_a_token_or_a_public_library(
    tmp_path, listened, variables, starts
):
    variables = {"P2V_HOST": "0.0.0.0", "P2V_STATE": str(tmp_path)} | variables
    ended = CliRunner().invoke(app, ["serve"], env=variables)
    assert (ended.exit_code == 0) == bool(listened) == starts
    assert starts or "--public" in str(ended.exception)


@pytest.mark.parametrize(
    ("host", "options", "answers_any_name"),
    [
        ("127.0.0.1", {}, False),
        ("127.0.0.1", {"is_public": True}, False),
        ("0.0.0.0", {"is_public": True}, True),
        ("0.0.0.0", {"token": TOKEN}, True),
        ("0.0.0.0", {"is_public": True, "allowed_hosts": ["api"]}, False),
    ],
)
def test_any_name_is_answered_only_where_rebinding_gains_nothing(
    tmp_path, listened, host, options, answers_any_name
):
    (server := Server(tmp_path, host, 0, **options)).run()
    reply = Api(server._app, base_url="http://other.example").get("/healthz")
    assert reply.status_code == (200 if answers_any_name else 400)


def test_what_stops_it_from_starting_is_named(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(P2VError, match="--port"):
        serve.serve(tmp_path, port=taken.getsockname()[1])
    with pytest.raises(P2VError, match="no spaces"):
        serve.serve(tmp_path, port=0, token="")
    (tmp_path / "file").touch()
    with pytest.raises(P2VError, match="is a file"):
        serve.serve(tmp_path / "file", port=0)
    monkeypatch.setattr(serve, "WEB_EXTRA", ("not_installed",))
    with pytest.raises(P2VError, match=r"-m pip install 'faiss-cpu.* 'fastapi"):
        serve.serve(tmp_path)
