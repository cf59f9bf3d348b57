"""A real Prometheus beside a deployment."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.services.deployment import STACK, without_servers

DEPLOY = Path(__file__).parents[2] / "deploy"
ALERTS = DEPLOY / "prometheus/alerts.yml"
DASHBOARD = json.loads((DEPLOY / "grafana/dashboards/p2v.json").read_text())
QUERIES = [target["expr"] for panel in DASHBOARD["panels"] for target in panel.get("targets", [])]


def need(program):
    if not shutil.which(program):
        without_servers(f"{program} is not installed")


def address(service):
    return service.says(r"http://[\d.]+:\d+")[0]


def get(url, **params):
    return httpx.get(url, params=params, trust_env=False, timeout=30)


def demo_stream(deployment, papers, rate):
    script = sys.executable, DEPLOY / "demo_stream.py"
    return deployment.start("--papers", papers, "--rate", rate, command=script)


class Prometheus:
    def __init__(self, folder):
        self.env = os.environ | {"P2V_STACK_DIR": str(folder)}

    def scrape(self, **services):
        jobs = [f"{job}={address(service).split(':')[-1]}" for job, service in services.items()]
        printed = subprocess.check_output([STACK, "prometheus", *jobs], env=self.env, text=True)
        self._url = printed.strip().removeprefix("export PROMETHEUS_URL=")

    def values(self, query):
        """Those that are numbers."""
        reply = get(f"{self._url}/api/v1/query", query=query.replace("$__rate_interval", "1m"))
        found = reply.raise_for_status().json()["data"]["result"]
        return [float(series["value"][1]) for series in found if series["value"][1] != "NaN"]

    def alerts(self, *states):
        alerts = get(f"{self._url}/api/v1/alerts").json()["data"]["alerts"]
        return {alert["labels"]["alertname"] for alert in alerts if alert["state"] in states}


@contextmanager
def prometheus(folder, hurried=False):
    """If `hurried`, an alert fires as soon as its condition holds."""
    need("prometheus")
    folder.mkdir()
    if hurried:
        (folder / "alerts.yml").write_text(re.sub(r"for: \w+\n", "for: 0s\n", ALERTS.read_text()))
    running = Prometheus(folder)
    try:
        yield running
    finally:
        subprocess.run([STACK, "down"], env=running.env, check=True)
