"""The command that serves the HTTP API and the web page."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from p2v_stream.cli.browser import open_page
from p2v_stream.cli.input_library import InputLibrary
from p2v_stream.cli.inputs import Columns, Format, OptionalInputPaths, column_map
from p2v_stream.errors import P2VError, install_command

WEB_EXTRA = (
    "faiss",
    "fastapi",
    "fastapi_swagger",
    "latex2mathml",
    "openTSNE",
    "uvicorn",
    "xstatic",
)
HOST, PORT = "127.0.0.1", 8000

OptionalState = Annotated[
    Path | None,
    typer.Option(
        help="The library's folder. Files alone are trained into one under ~/.cache/p2v-stream",
        envvar="P2V_STATE",
    ),
]
NoBrowser = Annotated[bool, typer.Option("--no-browser", help="Open no browser after training")]
Host = Annotated[str, typer.Option(help="The address to listen on", envvar="P2V_HOST")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one", envvar="P2V_PORT")]
Token = Annotated[str | None, typer.Option(help="Require this bearer token", envvar="P2V_TOKEN")]
WriteToken = Annotated[
    str | None,
    typer.Option(help="The bearer token that may keep interests", envvar="P2V_WRITE_TOKEN"),
]
Public = Annotated[
    bool,
    typer.Option(
        "--public",
        help="Anyone may read the library, so serve off loopback with no token",
        envvar="P2V_PUBLIC",
    ),
]
AllowedHosts = Annotated[
    str,
    typer.Option(
        help="Answer only to these names, with commas between, and to localhost and IP addresses",
        envvar="P2V_ALLOWED_HOSTS",
    ),
]


def serve(
    state: OptionalState = None,
    files: OptionalInputPaths = None,
    format: Format = None,
    column: Columns = None,
    host: Host = HOST,
    port: Port = PORT,
    token: Token = None,
    write_token: WriteToken = None,
    public: Public = False,
    allowed_hosts: AllowedHosts = "",
    no_browser: NoBrowser = False,
) -> None:
    """Serve the web page and the HTTP API, until stopped. Given files, train on them first."""
    if not has_web_extra():
        raise P2VError(
            f"`p2v serve` needs the web extra. Install it with: {install_command('web')}"
        )
    from p2v_stream.web.server import Server

    if not files and (format or column):
        raise P2VError("--format and --column describe files, and none was named.")
    library = InputLibrary(files, format, column_map(column), state) if files else None
    if not (state := library.state if library else state):
        raise P2VError("Name the files to train on, or a library's folder with --state.")
    hosts = allowed_hosts.replace(",", " ").split()
    server = Server(state, host, port, token, hosts, public, write_token)
    if library:
        library.train()
        if not no_browser:
            open_page(server.local_url)
    server.run()


def has_web_extra() -> bool:
    return all(map(find_spec, WEB_EXTRA))


PANEL, COMMANDS = "Services", (serve,)
