"""Starts `p2v` as a fork of a process that has imported it, which saves a second each time."""

import multiprocessing
import os
import subprocess
import sys
from pathlib import Path

P2V_COMMAND = Path(sys.executable).with_name("p2v")
PYTHON = sys.executable, "-B", "-c"  # a limit on the size of files would leave bytecode cut short
RUN_P2V = "from p2v_stream.cli import main; main()"

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["p2v_stream.cli", "kafka", "redis", "scipy.sparse"])


def launch(command, env, stderr, stdout=os.devnull, fresh=False):
    """It writes to the files at those paths. If `fresh`, it starts as from a shell."""
    command, env = [*map(str, command)], dict(env or os.environ)
    # Benchmarks measure a process's start and its memory. Ray cleans up when Python exits.
    may_fork = not fresh and "PYTEST_VERSION" in os.environ and "--ray" not in command
    with Path(stdout).open("w") as out, Path(stderr).open("w") as err:
        if may_fork and command[0] == str(P2V_COMMAND):
            return Fork(RUN_P2V, command, env, stdout, stderr)
        if may_fork and tuple(command[:3]) == PYTHON:
            return Fork(command[3], ["-c", *command[4:]], env, stdout, stderr)
        return subprocess.Popen(command, env=env, stdout=out, stderr=err)


class Fork:
    """As much of `subprocess.Popen` as the tests use."""

    def __init__(self, program, args, *surroundings):
        self._process = _forks.Process(target=_run, args=(program, args, *surroundings))
        self._process.daemon = True
        self._process.start()
        self.args, self.pid = args, self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self._process.terminate()

    def kill(self):
        self._process.kill()


def _run(program, args, env, stdout, stderr):
    for descriptor, path in enumerate((stdout, stderr), 1):
        with Path(path).open("w") as file:
            os.dup2(file.fileno(), descriptor)
    os.environ.clear()
    os.environ.update(env)
    sys.argv, sys.dont_write_bytecode = args, args[0] == "-c"
    exec(program, {"__name__": "__main__"})
