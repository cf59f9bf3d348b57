"""What the cluster's nodes have, and whether they can do the work."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import ray
from crc32c import crc32c
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

import p2v_stream
from p2v_stream.cluster.tasks import result_of
from p2v_stream.errors import P2VError


@dataclass(frozen=True)
class Nodes:
    """Those that have a CPU for tasks."""

    n_cpus: int
    memory_per_cpu: int  # the least
    most_memory: int  # on one node
    see_inputs: bool


@cache
def release() -> str:
    """The version, with a checksum of the code, as many commits share a version."""
    checksum, package = 0, Path(p2v_stream.__file__).parent
    for path in sorted(package.rglob("*.py")):
        checksum = crc32c(path.read_bytes(), checksum)
    return f"{version('p2v-stream')} (code {checksum:08x})"


def checked_nodes(folder: Path, inputs: Sequence[Path]) -> Nodes:
    """Raises unless every node has this release, and sees what this process writes in `folder`."""
    known = ray.nodes()  # type: ignore[no-untyped-call]
    nodes = [node for node in known if node["Alive"] and node["Resources"].get("CPU", 0) >= 1]
    if not nodes:
        raise P2VError("The Ray cluster has no node with a CPU.")
    (mark := folder.absolute() / f"mark-{uuid.uuid4().hex}").touch()
    try:
        paths, look = [str(path.absolute()) for path in (mark, *inputs)], _looking()
        here, seen = look(paths), _on_each(nodes, look, paths)
    finally:
        mark.unlink()
    for node, (its_release, files) in zip(nodes, seen, strict=True):
        name = f"The Ray node {node['NodeManagerHostname']} ({node['NodeManagerAddress']})"
        if its_release != release():
            has = f"p2v-stream {its_release}" if its_release else "no p2v-stream that runs on Ray"
            raise P2VError(
                f"{name} has {has}, and this process has {release()}. Install that on every node."
            )
        if not files[0]:
            raise P2VError(
                f"{name} cannot see {folder.absolute().parent}. Put the state folder on a file "
                "system that every node mounts at the same path."
            )
    sizes = [(int(node["Resources"]["CPU"]), int(node["Resources"]["memory"])) for node in nodes]
    return Nodes(
        n_cpus=sum(cpus for cpus, _ in sizes),
        memory_per_cpu=min(memory // cpus for cpus, memory in sizes),
        most_memory=max(memory for _, memory in sizes),
        see_inputs=all(files[1:] == here[1][1:] for _, files in seen),
    )


def _looking() -> Callable[[list[str]], tuple[str, list[object]]]:
    """A local function is sent whole, so it also runs where the package is missing."""

    def look(paths: list[str]) -> tuple[str, list[object]]:
        try:
            from p2v_stream.cluster.nodes import release
        except ImportError:
            return "", []
        found = (Path(path).exists() and Path(path).stat() for path in paths)
        return release(), [file and (file.st_size, int(file.st_mtime)) for file in found]

    return look


def _on_each(
    nodes: list[dict[str, Any]], task: Callable[..., Any], *arguments: object
) -> list[Any]:
    places = (NodeAffinitySchedulingStrategy(node["NodeID"], soft=False) for node in nodes)
    remote = ray.remote(task)
    runs = [remote.options(num_cpus=0, scheduling_strategy=at).remote(*arguments) for at in places]
    return list(map(result_of, runs))
