import pytest

from p2v_stream import P2VError
from p2v_stream.settings import checked, load_settings
from p2v_stream.streaming.trainer.supervisor import check_sinks


@pytest.mark.parametrize(
    "sink",
    [
        "mysql://me:secret@db/x",
        "postgresql://me:my@secret@db/x",
        "postgresql://me:secret/word@db/x",
        "postgresql://me:secret%zz@db/x",
        "postgresql://me:secret@db/x?unknown=1",
        "postgresql://db/x?password=my@secret",
    ],
)
def test_a_bad_sink_is_refused_without_its_password(sink):
    with pytest.raises(P2VError, match="Bad settings: sink") as refusal:
        check_sinks(checked({"sink": [sink]}))
    assert "secret" not in str(refusal.value)


def test_lists_of_sinks_and_attributes_come_from_variables(monkeypatch):
    monkeypatch.setenv("P2V_SINK", "postgresql://me:secret@a,b/x, kafka,kafka")
    monkeypatch.setenv("P2V_ATTRIBUTE", "year, shelf")
    settings = load_settings({})
    sinks = [sink.get_secret_value() for sink in settings.sink]
    assert sinks == ["postgresql://me:secret@a,b/x", "kafka"] and "secret" not in repr(settings)
    assert settings.attribute == ["year", "shelf"]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"attribute": ["call number"]}, "cannot name 'call number'"),
        ({"attribute": ["year"], "vector_set": False}, "needs the vector set"),
        ({"sink": ["postgresql://db"], "namespace": "n" * 51}, "at most 50"),
    ],
)
def test_settings_that_a_sink_could_not_follow_are_refused(given, cause):
    with pytest.raises(P2VError, match=cause):
        checked(given)
