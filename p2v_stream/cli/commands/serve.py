"""The command that serves the HTTP API and the web page."""

from importlib.util import find_spec
from typing import Annotated

import typer

from p2v_stream.cli.options import State
from p2v_stream.errors import P2VError

WEB_EXTRA = ("faiss", "fastapi", "fastapi_swagger", "openTSNE", "uvicorn", "xstatic")

Host = Annotated[str, typer.Option(help="The address to listen on", envvar="P2V_HOST")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one", envvar="P2V_PORT")]
Token = Annotated[str | None, typer.Option(help="Require this bearer token", envvar="P2V_TOKEN")]
AllowedHosts = Annotated[
    str,
    typer.Option(
        help="Answer only to these names, with commas between, and to localhost and IP addresses",
        envvar="P2V_ALLOWED_HOSTS",
    ),
]


def serve(
    state: State,
    host: Host = "127.0.0.1",
    port: Port = 8000,
    token: Token = None,
    allowed_hosts: AllowedHosts = "",
) -> None:
    """Serve the web page and the HTTP API, until stopped."""
    if not all(map(find_spec, WEB_EXTRA)):
        raise P2VError("`p2v serve` needs the web extra: pip install 'p2v-stream[web]'")
    from p2v_stream.web.server import run_server

    run_server(state, host, port, token, allowed_hosts.replace(",", " ").split())


PANEL, COMMANDS = "Services", (serve,)
