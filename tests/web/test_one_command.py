"""`p2v serve FILE` and `p2v demo`: from nothing to the page."""

import os
import pty
import re
import shlex
import signal
import socket
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import pytest

from p2v_stream import P2V
from p2v_stream.cli import browser
from p2v_stream.cli.commands import demo, serve
from p2v_stream.cli.input_library import InputLibrary
from p2v_stream.cli.invented import invented_papers
from p2v_stream.errors import P2VError
from tests.helpers import P2V_COMMAND, p2v, write_jsonl
from tests.services.deployment import eventually

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "my cache"))


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """The file in which a stand-in for the browser writes the address that it was given."""
    program = tmp_path / "browser"
    program.write_text('#!/bin/sh\necho "$1" > "$0.tmp" && mv "$0.tmp" "$0.url"\n')
    program.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(program))
    monkeypatch.delenv("CI", raising=False)
    return program.with_suffix(".url")


@pytest.fixture
def sheet(tmp_path):
    (tmp_path / "sheet.dat").write_text("ID;Name\na;Black holes\nb;Prime numbers\n")
    return tmp_path / "sheet.dat"


@contextmanager
def at_a_terminal(*words):
    """Yields a function that gives all that the command has written. Ctrl-C then ends it."""
    ours, theirs = pty.openpty()
    os.set_blocking(ours, False)
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    process = subprocess.Popen([P2V_COMMAND, *words], env=os.environ | {"TERM": "xterm"}, **streams)
    written = bytearray()

    def screen():
        with suppress(BlockingIOError):
            while True:
                written.extend(os.read(ours, 1 << 16))
        return written.decode(errors="replace")

    try:
        yield screen
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0, screen()
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


def papers_at(opened, screen):
    eventually(lambda: "http://" in screen() and opened.exists())
    url = opened.read_text().strip()
    assert url in screen()
    return httpx2.get(f"{url}/api/v1/stats", trust_env=False, timeout=60).json()["papers"]


def test_serve_trains_with_progress_says_where_and_opens_the_page(sheet, opened, tmp_path):
    flags = "--format", "csv", "--column", "title=Name", "--port", "0"
    with at_a_terminal("serve", sheet, *flags) as screen:
        assert papers_at(opened, screen) == 2
        shown = screen()
    [state] = (tmp_path / "my cache/p2v-stream/libraries").iterdir()
    assert state.name.startswith("sheet-") and P2V(state).paper("a")["title"] == "Black holes"
    for words in (f"Training the library in {state}", "Reading", "Papers: 2 new"):
        assert words in shown


def test_reading_shows_progress_within_its_first_batch(tmp_path):
    shown = []
    papers = [{"id": number} for number in range(50)]
    P2V(tmp_path, threads=1, effort=0.1).train(papers, progress=lambda *step: shown.append(step))
    assert [done for stage, done, _ in shown if stage == "Reading"] == [20, 40, 50]


def test_no_browser_opens_for_a_script_or_without_a_desktop(opened, monkeypatch):
    threads = []
    monkeypatch.setattr(browser.Thread, "start", lambda thread: threads.append(thread))
    monkeypatch.setattr(browser.sys, "platform", "linux")
    monkeypatch.setattr(os, "isatty", lambda descriptor: descriptor != 0)
    browser.open_page("http://127.0.0.1:1")
    monkeypatch.setattr(os, "isatty", lambda descriptor: True)
    assert browser.person_is_present()
    for name in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    browser.open_page("http://127.0.0.1:1")
    assert not threads


def test_unchanged_files_are_trained_once_and_other_files_never_join_them(tmp_path):
    def trained(state=None):
        library = InputLibrary([file], None, {}, state)
        library.train()
        checkpoints = sorted(library.state.glob("checkpoint-*"))
        return list(P2V(library.state).vectors().ids), checkpoints

    file = write_jsonl(tmp_path / "export.jsonl", [{"id": "a"}])
    assert trained() == trained() and trained(tmp_path / "own") == trained(tmp_path / "own")
    write_jsonl(file, [{"id": "other"}])
    assert trained()[0] == ["other"]
    assert trained(tmp_path / "own")[0] == ["a", "other"]


def test_a_mistake_is_named_before_any_training(sheet, tmp_path):
    with pytest.raises(P2VError, match=r"Name the files.*--state"):
        serve.serve()
    with pytest.raises(P2VError, match="none was named"):
        serve.serve(tmp_path, format="csv")
    with pytest.raises(P2VError, match=r"absent\.csv is missing"):
        serve.serve(files=[tmp_path / "absent.csv"])
    with pytest.raises(P2VError, match="not a format"):
        serve.serve(files=[sheet], format="scroll")
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(P2VError, match="--port"):
        serve.serve(files=[sheet], port=taken.getsockname()[1])
    assert not (tmp_path / "my cache").exists()


def test_in_a_script_the_demo_ends_with_a_command_and_an_address_for_its_readable_library():
    shown = (run := p2v("demo")).stdout
    assert "--offset" not in run.stderr and not re.search(r"\d et al", shown)
    assert shown.rstrip().endswith("http://127.0.0.1:8000")
    program, *words, state = shlex.split(re.search(r".* serve .*", shown)[0])
    assert program in ("p2v", str(P2V_COMMAND)) and words == ["serve", "--state"]

    papers = {paper["id"]: paper for paper in invented_papers()}
    assert P2V(state).stats()["papers"] == len({paper["title"] for paper in papers.values()})
    arrival_and_neighbours = [papers[name] for name in re.findall(r"invented-\d+", shown)]
    subjects = [paper["authors"][0].split()[-1] for paper in arrival_and_neighbours]
    assert subjects == subjects[:1] * 6


def test_at_a_terminal_the_demo_opens_the_page(opened, tmp_path):
    file = write_jsonl(tmp_path / "mine.jsonl", [{"id": name} for name in "abc"])
    with at_a_terminal("demo", file) as screen:
        assert papers_at(opened, screen) == 3
        assert screen().rstrip().endswith(opened.read_text().strip())


def test_the_demo_runs_again_and_says_how_to_get_what_the_page_needs(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(serve, "WEB_EXTRA", ("not_installed",))
    for names in ("abc", "de"):
        demo.demo(write_jsonl(tmp_path / "mine.jsonl", [{"id": name} for name in names]))
    [state] = (tmp_path / "my cache/p2v-stream/libraries").iterdir()
    assert P2V(state).stats()["papers"] == 2
    assert "-m pip install 'faiss-cpu" in capsys.readouterr().out


def test_make_demo_installs_what_the_page_needs_and_takes_a_file():
    command = ["make", "--dry-run", "--always-make", "demo", "FILE=scopus.csv.gz"]
    steps = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert "--editable '.[web]'" in steps and "p2v demo scopus.csv.gz" in steps
