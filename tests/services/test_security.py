"""TLS, passwords and tokens, against real servers."""

import json
import subprocess
from urllib.parse import quote

import pytest
import trustme
from kafka.admin import ScramMechanism, UserScramCredentialUpsertion

from p2v_stream import P2VError, VectorClient
from p2v_stream.settings import checked
from tests.helpers import PAPERS, p2v, write_jsonl
from tests.services.deployment import (
    eventually,
    free_ports,
    local_stack,
)
from tests.services.token_endpoint import TokenEndpoint

PASSWORD = "open/sesame#7"


@pytest.fixture(scope="module")
def pems(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("pems"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    issued = authority.issue_cert("127.0.0.1")
    issued.private_key_and_cert_chain_pem.write_to_path(folder / "own.pem")
    key = ["openssl", "pkcs8", "-topk8", "-nocrypt", "-in", folder / "own.pem"]  # as Java wants it
    chain = b"".join(pem.bytes() for pem in issued.cert_chain_pems)
    (folder / "own.pem").write_bytes(subprocess.check_output(key) + chain)
    return folder


@pytest.fixture(scope="module")
def servers(tmp_path_factory, pems):
    """A broker that also listens for SASL over TLS, and for TLS with a client's certificate."""
    folder = tmp_path_factory.mktemp("stack")
    plain, controller, redis, sasl, tls = free_ports(5)
    ports = {"PLAINTEXT": plain, "SASL_SSL": sasl, "SSL": tls}
    listeners = ",".join(f"{name}://127.0.0.1:{port}" for name, port in ports.items())
    module, jaas = "org.apache.kafka.common.security", "listener.name.sasl_ssl.{}.sasl.jaas.config"
    settings = {
        "listeners": f"{listeners},CONTROLLER://127.0.0.1:{controller}",
        "advertised.listeners": listeners,
        "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,"
        + ",".join(f"{n}:{n}" for n in ports),
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": pems / "own.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": pems / "ca.pem",
        "listener.name.ssl.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512,OAUTHBEARER",
        "listener.name.sasl_ssl.oauthbearer.connections.max.reauth.ms": 3_600_000,
        jaas.format("oauthbearer"): f"{module}.oauthbearer.OAuthBearerLoginModule required "
        'unsecuredLoginStringClaim_sub="broker" unsecuredValidatorRequiredScope="papers";',
        jaas.format("plain"): f'{module}.plain.PlainLoginModule required user_p2v="{PASSWORD}";',
        jaas.format("scram-sha-512"): f"{module}.scram.ScramLoginModule required;",
    }
    (folder / "ports.json").write_text(json.dumps([plain, controller, redis]))
    (folder / "kafka.properties").write_text("".join(f"{k}={v}\n" for k, v in settings.items()))
    with local_stack(folder) as stack:
        stack.ports = ports
        yield stack


def kafka_variables(servers, pems, protocol, **more):
    given = {"": f"127.0.0.1:{servers.ports[protocol]}", "_PROTOCOL": protocol}
    given |= {"_CA_FILE": pems / "ca.pem"} | {f"_{name.upper()}": v for name, v in more.items()}
    return {f"P2V_KAFKA{name}": str(value) for name, value in given.items()}


def test_the_pipeline_runs_over_tls_with_passwords_that_show_nowhere(
    servers, pems, deployment, start_redis
):
    [port] = free_ports(1)
    url = f"rediss://:{quote(PASSWORD, '')}@127.0.0.1:{port}?ssl_ca_certs={pems / 'ca.pem'}"
    files = "--tls-cert-file", pems / "own.pem", "--tls-key-file", pems / "own.pem"
    start_redis(
        url,
        "--port",
        0,
        "--tls-port",
        port,
        *files,
        "--tls-auth-clients",
        "no",
        "--requirepass",
        PASSWORD,
    )
    with deployment.admin() as admin:
        scram = UserScramCredentialUpsertion("p2v", ScramMechanism.SCRAM_SHA_512, PASSWORD)
        admin.alter_user_scram_credentials([scram])
    base, login = deployment.env | {"P2V_REDIS": url}, {"username": "p2v", "password": PASSWORD}

    deployment.env = base | kafka_variables(servers, pems, "SSL", cert_file=pems / "own.pem")
    deployment.publish_by_command(PAPERS[:20])
    deployment.env = base | kafka_variables(servers, pems, "SASL_SSL", **login)
    worker = deployment.start("ingest")
    deployment.env |= {"P2V_KAFKA_MECHANISM": "SCRAM-SHA-512"}
    trainer = deployment.trainer()
    deployment.client = VectorClient(url, deployment.namespace)
    deployment.wait_for_snapshot(20)

    shown = worker.exposition() + trainer.exposition() + deployment.logs()
    shown += p2v("trainer", "--help", env=deployment.env).stdout
    shown += p2v(
        "trainer",
        "--state",
        deployment.folder / "other",
        "--redis",
        f"redis://:{PASSWORD}@127.0.0.1:{port}",
        env=deployment.env,
        ok=False,
    ).stderr
    trainer.stop()
    shown += "".join(path.read_text() for path in deployment.state.glob("*/manifest.json"))
    assert "sesame" not in shown and "'open'" not in shown


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"P2V_KAFKA_PASSWORD": "sesame"}, "uthentication"),
        ({"P2V_KAFKA_CA_FILE": ""}, "certificate"),
    ],
)
def test_a_refusal_by_kafka_names_its_cause(servers, pems, deployment, wrong, cause):
    login = kafka_variables(servers, pems, "SASL_SSL", username="p2v", password=PASSWORD)
    file = write_jsonl(deployment.folder / "papers.jsonl", PAPERS[:1])
    said = p2v("publish", file, env=deployment.env | login | wrong, ok=False).stderr
    assert cause in said and "sesame" not in said


@pytest.fixture
def endpoint(servers, pems, deployment):
    with TokenEndpoint("p2v", PASSWORD, pems / "own.pem") as running:
        login = {"mechanism": "OAUTHBEARER", "username": "p2v", "password": PASSWORD}
        asked = {"token_url": running.url, "scope": "papers", "extensions": "cluster=a-1, pool=b"}
        deployment.env |= kafka_variables(servers, pems, "SASL_SSL", **login, **asked)
        yield running


def test_tokens_are_renewed_also_after_their_endpoint_was_down(deployment, endpoint):
    worker, trainer = deployment.start("ingest"), deployment.trainer()
    deployment.publish(PAPERS[:5])
    deployment.wait_for_snapshot(5)
    n_granted = len(endpoint.granted)
    eventually(lambda: len(endpoint.granted) >= n_granted + 4)
    endpoint.is_down = True
    worker.says("kafka_token_url gave no token: status 503")
    endpoint.is_down = False
    deployment.publish(PAPERS[5:10])
    deployment.wait_for_snapshot(10)
    shown = worker.exposition() + trainer.exposition() + deployment.logs()
    assert not any(secret in shown for secret in ["sesame", "Traceback", *endpoint.granted])


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"P2V_KAFKA_PASSWORD": "sesame"}, "status 401 invalid_client"),
        ({"P2V_KAFKA_SCOPE": "other"}, "uthentication"),
    ],
)
def test_a_refusal_of_a_token_names_its_cause(deployment, endpoint, wrong, cause):
    said = p2v("rejected", env=deployment.env | wrong, ok=False).stderr
    assert cause in said and not any(secret in said for secret in ["sesame", *endpoint.granted])


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"token_url": None}, "needs a kafka_token_url"),
        ({"token_url": "http://login.example.org/token"}, "https://"),
        ({"token_url": "https://p2v:sesame@login.example.org"}, "no password"),
        ({"mechanism": "PLAIN"}, "kafka_mechanism OAUTHBEARER"),
        ({"extensions": "cluster"}, "name=value"),
    ],
)
def test_settings_that_cannot_get_a_token_safely_are_refused(wrong, cause):
    given = {"protocol": "SASL_SSL", "mechanism": "OAUTHBEARER", "username": "a", "password": "b"}
    given |= {"token_url": "https://login.example.org/token"} | wrong
    with pytest.raises(P2VError, match=cause) as refusal:
        checked({f"kafka_{name}": value for name, value in given.items()})
    assert "sesame" not in str(refusal.value)
