"""The manual's examples. Those that need servers are parsed here, and run in `services`."""

import gzip
import json
import re
import shutil
import tomllib

import pytest
import typer
from typer.testing import CliRunner

from p2v_stream import P2V, Interests
from p2v_stream.cli import app
from tests.helpers import write_jsonl
from tests.manual import LIBRARY, PAGES, ROOT, blocks, commands

NEED_SERVERS = {"harvest", "ingest", "publish", "serve", "status", "trainer"}
PYTHON = [code for page in PAGES for code in blocks(page, "python")]
ON_FILES = [code for code in PYTHON if "P2V(" in code or "Interests(" in code]


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    P2V(folder / "library", effort=0.02).train(LIBRARY)
    work = {"id": "https://openalex.org/W123", "display_name": "A work", "referenced_works": []}
    for name, record in {"papers": LIBRARY[-1], "works": work}.items():
        (folder / f"{name}.jsonl.gz").write_bytes(gzip.compress(json.dumps(record).encode()))
    write_jsonl(folder / "draft.jsonl", [{"title": "Black holes"}])
    (folder / "zotero.bib").write_text("@article{a, title = {A study}, doi = {10.1/bib}}")
    (folder / "scopus.csv").write_text("Title,DOI\nA table,10.1/csv\n")
    (folder / "sheet.csv").write_text("ID,Name,Cites\nsheet-1,A sheet,10.1/abc\n")
    (folder / "labels.tsv").write_text("".join(f"{p['id']}\t{p['venue']}\n" for p in LIBRARY))
    return folder


@pytest.fixture
def among_examples(examples, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(examples, tmp_path / "examples"))
    monkeypatch.setenv("P2V_STATE", "library")


@pytest.mark.parametrize("page", [*filter(commands, PAGES)], ids=lambda page: page.name)
def test_the_commands_run(page, among_examples):
    for words in commands(page):
        if words[0] in NEED_SERVERS or "--ray" in words:
            command = typer.main.get_command(app)
            while words and words[0] in getattr(command, "commands", ()):
                command = command.commands[words.pop(0)]
            command.make_context("p2v", words)
        else:
            done = CliRunner().invoke(app, words, catch_exceptions=False)
            assert done.exit_code == 0, (words, done.output)


@pytest.mark.parametrize("example", ON_FILES, ids=range(len(ON_FILES)))
def test_the_python_runs(example, among_examples):
    exec(example, found := {})
    assert any(isinstance(value, P2V | Interests) for value in found.values())


def test_install_commands_use_a_virtual_environment_and_this_folder():
    """The system's pip refuses to install, and the package is on no index."""
    manual = "".join(page.read_text() for page in PAGES)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = re.findall(r"/bin/pip install (?:-e )?'\.\[([\w,]+)\]'", manual)
    assert len(extras) == manual.count("pip install") > 0
    assert {*",".join(extras).split(",")} <= project["optional-dependencies"].keys()
    targets = re.findall(r"^(\w+):", (ROOT / "Makefile").read_text(), re.M)
    assert {*re.findall(r"(?:^|`)make (\w+)", manual, re.M)} <= {*targets}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
