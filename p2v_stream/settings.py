"""Every setting. Flags win over `P2V_*` variables, which win over a TOML file."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import Field, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, SettingsConfigDict

from p2v_stream.errors import P2VError, explain

Model = Literal["p2v", "d2v", "n2v", "pv-dbow", "line", "shortwalk"]

WEIGHTS = ("alpha", "beta", "gamma", "delta")
WEIGHTS_OF: dict[Model, tuple[str, ...]] = {
    "p2v": WEIGHTS,
    "d2v": ("alpha", "beta"),
    "pv-dbow": ("beta",),
    "n2v": ("gamma",),
    "line": ("gamma",),
    "shortwalk": ("gamma",),
}
SPACE = ("model", "dimension")  # a change to these needs a retrain
TRAINING = (*SPACE, *WEIGHTS, "p", "decay", "window", "min_count", "rate", "effort", "seed")

# With a second @, or one after a / or ?, part of a password would be read, and shown, as a host.
_SINK = re.compile(r"kafka|postgres(ql)?://([^@/?]*@)?[^@]*")
_BETWEEN_SINKS = re.compile(r",\s*(?=kafka\b|postgres(?:ql)?://)")  # a URL may hold commas too
_TOKEN_URL = re.compile(r"(https://[^/@\s]+|http://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?)(/\S*)?")
_EXTENSION = re.compile(r" *[A-Za-z]+=[ -~]+")
LONGEST_TABLE_PREFIX = 50  # PostgreSQL cuts a name at 63 characters


class Settings(BaseSettings):
    """A setting left at None adapts to the library."""

    model_config = SettingsConfigDict(
        env_prefix="P2V_", env_ignore_empty=True, frozen=True, allow_inf_nan=False
    )

    model: Model = Field("p2v", description="Which sources of pairs to train on")
    dimension: int = Field(100, ge=1, le=4096, description="The length of a vector")
    alpha: float | None = Field(None, ge=0, description="The weight of word–context pairs")
    beta: float | None = Field(None, ge=0, description="The weight of paper–word pairs")
    gamma: float | None = Field(None, ge=0, description="The weight of pairs from links")
    delta: float | None = Field(None, ge=0, description="The weight of citing sentences")
    p: float | None = Field(None, ge=0, lt=1, description="After l steps a walk goes on with p^l")
    decay: float | None = Field(None, ge=0, le=100, description="λ, the L2 decay in one pass")
    window: int = Field(5, ge=1, le=15, description="The widest context, in words to each side")
    min_count: int = Field(3, ge=1, le=1000, description="Sightings that admit a word")
    rate: float | None = Field(None, gt=0, le=0.25, description="The highest learning rate")
    effort: float = Field(1, gt=0, le=1000, description="Multiplies the pairs that are trained")
    seed: int = Field(0, ge=0, lt=2**32, description="With one thread, a seed repeats a run")
    encoder: str | None = Field(
        None, min_length=1, description="A sentence-transformers model, by name or folder, or none"
    )
    threads: int = Field(
        min(os.cpu_count() or 1, 8), ge=1, le=256, description="How many threads train"
    )

    kafka: str = Field("localhost:9092", description="Bootstrap servers, with commas between")
    kafka_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = "PLAINTEXT"
    kafka_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"] = "PLAIN"
    kafka_username: str | None = None
    kafka_password: SecretStr | None = None
    kafka_token_url: str | None = None
    kafka_scope: str | None = None
    kafka_extensions: str | None = None
    kafka_ca_file: Path | None = None
    kafka_cert_file: Path | None = None
    kafka_key_file: Path | None = None
    redis: SecretStr = Field(SecretStr("redis://localhost:6379"), description="The URL of Redis")
    vector_set: bool = Field(True, description="Keep a vector set, where Redis has them")
    attribute: Annotated[list[str], NoDecode] = Field(
        [], description="A field for the vector set's FILTER: year, venue or one of the metadata"
    )
    sink: Annotated[list[SecretStr], NoDecode] = Field(
        [], description="A further place for the vectors: kafka, or a postgresql:// URL"
    )
    sink_tolerance: float = Field(
        0.001, ge=0, le=0.1, description="How far a vector moves before it is published again"
    )
    namespace: str = Field(
        "p2v", pattern=r"^[A-Za-z0-9._-]{1,100}$", description="The prefix of topics and keys"
    )
    metrics_port: int = Field(0, ge=0, le=65535, description="For /metrics; 0 takes a free port")
    metrics_host: str = Field("127.0.0.1", description="The address that /metrics listens on")
    snapshot_seconds: float = Field(
        10, gt=0, description="How often moved vectors are published under a steady feed"
    )
    checkpoint_seconds: float = Field(300, gt=0, description="How often the trainer saves")

    @classmethod
    def settings_customise_sources(cls, *_: Any, **sources: Any) -> tuple[Any, ...]:
        return (sources["init_settings"],)  # `load_settings` reads the environment, once

    @field_validator("attribute", mode="before")
    @classmethod
    def _split_attributes(cls, given: Any) -> Any:
        return given.replace(",", " ").split() if isinstance(given, str) else given

    @field_validator("attribute")
    @classmethod
    def _can_be_filtered_on(cls, names: list[str]) -> list[str]:
        for name in names:
            if not re.fullmatch(r"[A-Za-z0-9_-]+", name):
                raise ValueError(f"Redis's FILTER cannot name {name!r}: use A-Z, 0-9, _ and - only")
        return list(dict.fromkeys(names))

    @field_validator("sink", mode="before")
    @classmethod
    def _split_sinks(cls, given: Any) -> Any:
        return _BETWEEN_SINKS.split(given.strip()) if isinstance(given, str) else given

    @field_validator("sink")
    @classmethod
    def _are_sinks(cls, sinks: list[SecretStr]) -> list[SecretStr]:
        if not all(_SINK.fullmatch(sink.get_secret_value()) for sink in sinks):
            raise ValueError(
                "expected kafka or a postgresql:// URL, with any / ? or @ in a password "
                "percent-encoded. Redis always gets the vectors"
            )
        return list(dict.fromkeys(sinks))

    @model_validator(mode="after")
    def _can_publish(self) -> Self:
        if self.attribute and not self.vector_set:
            raise ValueError("attribute needs the vector set, which is turned off")
        has_table = any(sink.get_secret_value() != "kafka" for sink in self.sink)
        if has_table and len(self.namespace) > LONGEST_TABLE_PREFIX:
            raise ValueError(
                f"PostgreSQL needs a namespace of at most {LONGEST_TABLE_PREFIX} characters"
            )
        return self

    @model_validator(mode="after")
    def _trains_papers(self) -> Self:
        used = WEIGHTS_OF[self.model]
        for weight in WEIGHTS:
            if weight not in used and getattr(self, weight):
                raise ValueError(f"model {self.model} has no {weight}; set it to 0, or use p2v")
        for_papers = [weight for weight in used if weight in ("beta", "gamma")]
        if all(getattr(self, weight) == 0 for weight in for_papers):
            names = " and ".join(f"{weight} = 0" for weight in for_papers)
            raise ValueError(f"model {self.model} with {names} would train no paper")
        return self

    @model_validator(mode="after")
    def _can_sign_in(self) -> Self:
        given = self.kafka_username is not None, self.kafka_password is not None
        if self.kafka_protocol.startswith("SASL") and not all(given):
            raise ValueError(f"{self.kafka_protocol} needs kafka_username and kafka_password")
        if not self.kafka_protocol.startswith("SASL") and any(given):
            raise ValueError("kafka_username and kafka_password need a SASL kafka_protocol")
        if not self.kafka_protocol.endswith("SSL") and (self.kafka_ca_file or self.kafka_cert_file):
            raise ValueError("kafka_ca_file and kafka_cert_file need an SSL kafka_protocol")
        return self

    @model_validator(mode="after")
    def _can_get_tokens(self) -> Self:
        if self.kafka_mechanism != "OAUTHBEARER" or not self.kafka_protocol.startswith("SASL"):
            if self.kafka_token_url or self.kafka_scope or self.kafka_extensions:
                raise ValueError(
                    "kafka_token_url, kafka_scope and kafka_extensions need a SASL kafka_protocol "
                    "and the kafka_mechanism OAUTHBEARER"
                )
        elif not _TOKEN_URL.fullmatch(self.kafka_token_url or ""):
            raise ValueError(
                "OAUTHBEARER needs a kafka_token_url that starts with https:// and holds no "
                "password: the client's id and secret are kafka_username and kafka_password"
            )
        elif (given := self.kafka_extensions) and not all(
            map(_EXTENSION.fullmatch, given.split(","))
        ):
            raise ValueError("kafka_extensions takes name=value, with commas between")
        return self

    def chosen(self) -> dict[str, Any]:
        """What a library remembers: its space, and the training settings that were set."""
        return self.model_dump(include={*self.given_for_training(), *SPACE})

    def given_for_training(self) -> dict[str, Any]:
        return self.model_dump(include=self.model_fields_set.intersection(TRAINING))

    def over(self, saved: dict[str, Any]) -> "Settings":
        """These settings, with a library's own where these were left unset."""
        return checked(saved | self.model_dump(exclude_unset=True))

    def without_space(self) -> "Settings":
        """For opening a library that is about to get a new space."""
        return checked(self.model_dump(exclude_unset=True, exclude={*SPACE}))


def checked(values: dict[str, Any]) -> Settings:
    try:
        return Settings(**values)
    except ValidationError as error:
        raise P2VError(f"Bad settings: {explain(error)}") from None


def load_settings(flags: dict[str, Any], config: Path | None = None) -> Settings:
    in_file = read_settings(config) if config else {}
    return checked(in_file | EnvSettingsSource(Settings)() | flags)


def read_settings(path: Path) -> dict[str, Any]:
    try:
        written = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise P2VError(f"{path} is not valid TOML in UTF-8: {error}") from None
    return {name.replace("-", "_"): value for name, value in written.items()}


def write_settings(path: Path, values: dict[str, Any]) -> None:
    path.write_text(tomli_w.dumps({k: v for k, v in values.items() if v is not None}), "utf-8")
