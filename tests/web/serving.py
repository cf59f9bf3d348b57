"""A server in this process or in its own."""

import os
import re
from contextlib import contextmanager

import httpx2
from fastapi.testclient import TestClient

from p2v_stream.web.app import create_app
from tests.processes import P2V_COMMAND, launch
from tests.services.deployment import eventually

WRITE_TOKEN = "open"


class Api(TestClient):
    def ask(self, route, body=None, status=200, **query):
        method = "GET" if body is None else "POST"
        reply = self.request(method, f"/api/v1/{route}", params=query, json=body)
        assert reply.status_code == status, reply.text
        return reply.json()

    def ids(self, route, body=None, **query):
        return [result["id"] for result in self.ask(route, body, **query)["results"]]

    def snapshot(self):
        with self.app.state.poller.reader.latest() as snapshot:
            return snapshot

    def knows(self, paper):
        return self.get("/api/v1/paper", params={"id": paper}).is_success


def api_of(state, **options):
    return Api(create_app(state, **options), base_url="http://localhost")


@contextmanager
def served(state, log, *flags, **variables):
    """`p2v serve`, with its address as `url` and a client for it as `http`."""
    command = [P2V_COMMAND, "serve", "--state", state, "--port", "0", *flags]
    server = launch(command, os.environ | variables, log)
    try:
        eventually(lambda: "http://" in log.read_text() or server.poll() is not None)
        assert server.poll() is None, log.read_text()
        server.url = re.search(r"http://[\d.]+:\d+", log.read_text())[0]
        with httpx2.Client(base_url=server.url, trust_env=False, timeout=60) as server.http:
            yield server
    finally:
        server.kill()
        server.wait()
