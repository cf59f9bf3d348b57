"""Tokens for Kafka's OAUTHBEARER, by OAuth's client credentials grant."""

import ssl
import time
from functools import cache, cached_property
from pathlib import Path
from threading import Lock
from urllib.parse import quote_plus

import httpx
from kafka.errors import KafkaConnectionError
from kafka.net.sasl.oauth import AbstractTokenProvider
from pydantic import BaseModel, Field, SecretStr, ValidationError

from p2v_stream.settings import Settings

TIMEOUT_SECONDS = 4  # Kafka's client gives up on a connection after five
RENEW_AFTER = 0.75  # of a token's life. Kafka's client signs in again after 0.85 of it
_ERRORS = (  # the reply's other words may quote the request
    "invalid_request invalid_client invalid_grant invalid_scope unauthorized_client "
    "unsupported_grant_type access_denied"
)


class _Grant(BaseModel):
    access_token: str = Field(pattern=r"^[!-~]+$")
    expires_in: float = 30


class _Tokens(AbstractTokenProvider):  # type: ignore[misc]
    def __init__(
        self,
        url: str,
        client: str,
        secret: SecretStr,
        scope: str | None,
        extensions: str | None,
        ca_file: Path | None,
    ) -> None:
        self._url, self._client, self._secret, self._ca_file = url, client, secret, ca_file
        self._form = {"grant_type": "client_credentials"} | ({"scope": scope} if scope else {})
        pairs = (pair.strip().partition("=") for pair in (extensions or "").split(",") if pair)
        self._extensions, self._lock = {name: value for name, _, value in pairs}, Lock()
        self._token, self._renew_at, self._expires_at = "", 0.0, 0.0

    def extensions(self) -> dict[str, str]:
        return self._extensions

    def token(self) -> str:
        """One that is still valid serves while the endpoint fails."""
        with self._lock:
            if (now := time.time()) >= self._renew_at:
                try:
                    grant = self._fetch()
                    self._token, self._expires_at = grant.access_token, now + grant.expires_in
                    self._renew_at = now + RENEW_AFTER * grant.expires_in
                except KafkaConnectionError:
                    if time.time() >= self._expires_at:
                        raise
            return self._token

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        """The endpoint's authority may be a public one, or the brokers' own."""
        context = ssl.create_default_context()
        if self._ca_file:
            context.load_verify_locations(self._ca_file)
        return context

    def _fetch(self) -> _Grant:
        """Its failure is a connection's, so that Kafka's client tries again."""
        login = quote_plus(self._client), quote_plus(self._secret.get_secret_value())
        try:
            reply = httpx.post(
                self._url,
                data=self._form,
                auth=login,
                verify=self._tls,
                timeout=TIMEOUT_SECONDS,
                trust_env=self._url.startswith("https"),  # a proxy must not see the secret
            )
            return _Grant.model_validate_json(reply.content)
        except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
            cause = f"gave no answer: {error}"
        except ValidationError:
            said = "".join(f" {code}" for code in _ERRORS.split() if code in reply.text)
            cause = f"gave no token: status {reply.status_code}{said}"
        raise KafkaConnectionError(f"kafka_token_url {cause}")


_shared = cache(_Tokens)  # by all the clients of a process


def token_provider(settings: Settings) -> AbstractTokenProvider:
    url, login = settings.kafka_token_url, (settings.kafka_username, settings.kafka_password)
    return _shared(
        url, *login, settings.kafka_scope, settings.kafka_extensions, settings.kafka_ca_file
    )
