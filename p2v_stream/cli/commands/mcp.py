"""The command that serves a library to an agent."""

from importlib.util import find_spec

from p2v_stream.cli.options import State
from p2v_stream.embedded.api import P2V
from p2v_stream.errors import P2VError, install_command


def mcp(state: State) -> None:
    """Answer an agent's questions over MCP, on standard input and output. It changes nothing."""
    if not find_spec("mcp"):
        raise P2VError(f"`p2v mcp` needs the mcp extra. Install it with: {install_command('mcp')}")
    from p2v_stream.cli.mcp_server import create_server

    (library := P2V(state)).stats()  # a wrong folder fails now, and not at the first question
    create_server(library).run()


PANEL, COMMANDS = "Services", (mcp,)
