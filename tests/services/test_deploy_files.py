"""What can be checked of deploy/ and services/ with no Docker engine and no Grafana."""

import re
import runpy
import shutil
import subprocess

import pytest
import yaml

from p2v_stream.settings import Settings
from tests.helpers import P2V_COMMAND
from tests.services.monitoring import ALERTS, DASHBOARD, DEPLOY, need

SERVICES = DEPLOY.parent / "services"
ALERT_TESTS = ALERTS.with_name("alerts.test.yml")
NAMES = [rule["alert"] for rule in yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]]


def output_of(*words):
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def settings_of(service):
    lines = (SERVICES / service / "settings.env").read_text().splitlines()
    return dict(line.split("=", 1) for line in lines if not line.startswith("#"))


def test_promtool_passes_the_configuration_and_the_alerts(tmp_path):
    need("promtool")
    config = shutil.copytree(ALERTS.parent, tmp_path / "prometheus") / "prometheus.yml"
    config.write_text(config.read_text().replace("/run/secrets", str(tmp_path)))
    (tmp_path / "p2v_token").touch()
    output_of("promtool", "check", "config", config)
    output_of("promtool", "test", "rules", ALERT_TESTS)


@pytest.mark.parametrize("name", NAMES)
def test_an_alert_is_tested_both_ways_and_is_in_the_manual(name):
    tests = yaml.safe_load(ALERT_TESTS.read_text())["tests"]
    cases = [case for test in tests for case in test["alert_rule_test"]]
    assert {bool(case["exp_alerts"]) for case in cases if case["alertname"] == name} == {0, 1}
    assert f"### {name}\n" in (DEPLOY.parent / "docs/monitoring.md").read_text()


def test_the_dashboard_is_what_its_generator_writes():
    assert runpy.run_path(DEPLOY / "grafana/generate.py")["dashboard"]() == DASHBOARD


def test_prometheus_scrapes_the_ports_that_the_services_are_given():
    known = {f"P2V_{name.upper()}" for name in [*Settings.model_fields, "state", "log_format"]}
    for job in yaml.safe_load(ALERTS.with_name("prometheus.yml").read_text())["scrape_configs"]:
        given = settings_of(job["job_name"])
        port = given.pop("P2V_METRICS_PORT", None) or given.pop("P2V_PORT")
        assert job["dns_sd_configs"][0]["port"] == int(port) and given.keys() <= known


def test_compose_gives_the_api_and_prometheus_one_token_that_is_the_users_own():
    compose = yaml.safe_load((DEPLOY / "compose.yaml").read_text())
    api = yaml.safe_load((SERVICES / "api/compose.yaml").read_text())["services"]["api"]
    assert api["environment"]["P2V_TOKEN"] == "${P2V_TOKEN:-}"
    assert not {"P2V_TOKEN", "P2V_PUBLIC"} & settings_of("api").keys()
    [secret] = compose["services"]["prometheus"]["secrets"]
    assert compose["secrets"][secret] == {"environment": "P2V_TOKEN"}
    assert f"/run/secrets/{secret}}}" in ALERTS.with_name("prometheus.yml").read_text()


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="there is no systemd")
def test_systemd_accepts_the_units(tmp_path):
    for unit in SERVICES.glob("*/*.service"):
        text = unit.read_text().replace("/opt/p2v/bin/p2v", str(P2V_COMMAND))
        (tmp_path / unit.name).write_text(text)
    units = list(tmp_path.iterdir())
    assert len(units) == 3 and "p2v-" not in output_of("systemd-analyze", "verify", *units)


def test_compose_pins_its_images_and_keeps_its_ports_on_loopback():
    plugin = shutil.which("docker") and subprocess.run(["docker", "compose"], capture_output=True)
    compose = ["docker", "compose"] if plugin and not plugin.returncode else ["docker-compose"]
    if not shutil.which(compose[0]):
        pytest.skip("there is no Docker Compose")
    config = output_of(*compose, "-f", DEPLOY / "compose.yaml", "--profile", "demo", "config")
    for service in yaml.safe_load(config)["services"].values():
        assert "build" in service or re.search(r":v?\d+\.\d+\.\d+$", service["image"])
        assert {port["host_ip"] for port in service.get("ports", [])} <= {"127.0.0.1"}
        assert "healthcheck" in service
