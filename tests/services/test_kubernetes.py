"""The manifests, against Kubernetes's schemas and the product's own commands and settings."""

import shlex
from pathlib import Path

import pytest
import typer
import yaml
from kubernetes_validate import ValidationError, validate

from p2v_stream.cli import app
from p2v_stream.settings import Settings

FOLDER = Path(__file__).parents[2] / "deploy/kubernetes"
VERSION = "1.35"
FILES = {path.name: [*yaml.safe_load_all(path.read_text())] for path in FOLDER.glob("*.yaml")}
[KUSTOMIZATION], [JOB] = FILES.pop("kustomization.yaml"), FILES.pop("rebuild-job.yaml")
OBJECTS = [one for objects in FILES.values() for one in objects]
CLUSTER = JOB["spec"]["rayClusterSpec"]
RAY_PODS = [
    {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "ray"}} | group["template"]
    for group in (CLUSTER["headGroupSpec"], *CLUSTER["workerGroupSpecs"])
]
SERVICES = [one["spec"]["template"]["spec"] for one in OBJECTS if one["kind"] == "Deployment"]


def test_every_object_fits_its_schema_and_a_misspelt_key_does_not():
    assert sorted(KUSTOMIZATION["resources"]) == sorted(FILES)
    for one in (*OBJECTS, *RAY_PODS):
        validate(one, VERSION, strict=True)
    with pytest.raises(ValidationError):
        validate(RAY_PODS[0] | {"spek": {}}, VERSION, strict=True)


def test_the_api_takes_its_token_from_a_secret():
    [api] = (one for pod in SERVICES for one in pod["containers"] if one["args"] == ["serve"])
    [token] = (one for one in api["env"] if one["name"] == "P2V_TOKEN")
    assert token["valueFrom"] == {"secretKeyRef": {"name": "p2v", "key": "P2V_TOKEN"}}


def test_they_run_real_commands_with_known_settings():
    [shared] = (one["data"] for one in OBJECTS if one["kind"] == "ConfigMap")
    known = {
        f"P2V_{name.upper()}"
        for name in [*Settings.model_fields, "state", "log_format", "port", "token"]
    }
    containers = [container for pod in SERVICES for container in pod["containers"]]
    for container in containers:
        given = {one["name"]: one.get("value") for one in container["env"]}
        assert given.keys() | shared.keys() <= known
        port = given.get("P2V_METRICS_PORT") or given["P2V_PORT"]
        assert [one["containerPort"] for one in container["ports"]] == [int(port)]
    lines = [one["args"] for one in containers] + [shlex.split(JOB["spec"]["entrypoint"])[1:]]
    for name, *flags in lines:
        command = typer.main.get_command(app).commands[name]
        state = ["--state", shared["P2V_STATE"]] * (name != "ingest")
        command.make_context(name, flags + state)
    assert len(lines) == 4


def test_the_job_and_the_manual_name_the_kuberay_that_its_token_needs():
    assert CLUSTER["authOptions"] == {"mode": "token"}
    for file in (FOLDER / "rebuild-job.yaml", FOLDER.parents[1] / "docs/deployment.md"):
        assert "KubeRay 1.6 or later" in file.read_text()
