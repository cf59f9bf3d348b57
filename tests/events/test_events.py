import json

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from p2v_stream.events import schema
from p2v_stream.events.delta import Delta, to_delta
from p2v_stream.events.ids import canonical_id
from p2v_stream.events.schema import InvalidEvent, parse_event, to_event
from p2v_stream.events.text import _tokens_of, tokenise
from schemas.generate import EXAMPLES, schemas


@pytest.mark.parametrize(
    ("canonical", "spellings"),
    [
        (
            "10.1/abc",
            ["10.1/ABC", "doi:10.1/abc", "https://dx.doi.org/10.1%2FAbc", " DOI: 10.1/abc"],
        ),
        ("10.1/Éa", ["10.1/ÉA"]),
        ("W123", ["w123", "https://openalex.org/W123", "https://api.openalex.org/works/W123"]),
        ("1706.03762", ["arXiv:1706.03762v5", "https://arxiv.org/pdf/1706.03762v1.pdf"]),
        ("hep-th/9711200", ["arxiv:hep-th/9711200v3", "http://arxiv.org/abs/hep-th/9711200"]),
        ("math/0309136", ["math.GT/0309136"]),
    ],
)
def test_spellings_of_an_id_are_one_id(canonical, spellings):
    assert {canonical_id(spelling) for spelling in [canonical, *spellings]} == {canonical}


@pytest.mark.parametrize("given", ["Smith2020v2", " padded ", "shelf/1234567v2", "1799.12345v1"])
def test_other_ids_are_kept_exactly(given):
    assert canonical_id(given) == given


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("The Theories of strings", ["theori", "string"]),
        (r"Schr\"odinger, SCHRÖDINGER", ["schroding", "schroding"]),
        ("<jats:p>black&nbsp;holes</jats:p>", ["black", "hole"]),
        ("Чёрные дыры", ["черные", "дыры"]),
        ("量子力学", ["量子", "子力", "力学"]),
    ],
)
def test_tokens(text, tokens):
    assert tokenise(text) == tokens


@given(st.text("abinstg12 \n-_\\'{}é中", max_size=40))
def test_the_fast_tokeniser_agrees_with_the_rule_for_each_piece(text):
    assert tokenise(text) == [token for piece in text.split() for token in _tokens_of(piece)]


def test_a_paper_is_normalised():
    paper = to_event(
        {
            "id": 7,
            "authors": ["Author 1", {"name": "Author 2", "id": 5}],
            "published": 2019,
            "references": ["w1", "W1", "", None, 7, 8],
            "colour": "ignored",
        }
    )
    assert (paper.id, paper.published, paper.references) == ("7", "2019", ["W1", "8"])
    assert [(a.name, a.id) for a in paper.authors] == [("Author 1", None), ("Author 2", "5")]


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (b"{", "not valid JSON"),
        (b'{"id": "\xff"}', "UTF-8"),
        (b"[1]", "a JSON object"),
        (b'{"title": "x"}', "id: Field required"),
        (b'{"id": " "}', "id: must not be empty"),
        (b'{"id": true}', "id: must be a string"),
        (b'{"citing": "a"}', "cited: Field required"),
        (b"[" * 100_000, "recursion"),
        (b" " * (schema.MAX_EVENT_BYTES + 1), "limit of 8 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_message_names_its_cause(message, cause):
    with pytest.raises(InvalidEvent, match=cause):
        parse_event(message)


KEYS = "id title authors published references aliases citing cited context deleted merged_into"
KEYS += " keywords reference_texts volume pages fallback_id is_chapter"
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("name"), inner),
    max_leaves=4,
)


@given(st.dictionaries(st.sampled_from(KEYS.split()), VALUES, max_size=3))
def test_any_record_is_refused_or_survives_the_deltas_topic(fields):
    try:
        delta = to_delta(parse_event(json.dumps({"id": "a"} | fields).encode()))
    except InvalidEvent as error:
        assert str(error)
    else:
        assert Delta.model_validate_json(delta.to_json()).to_json() == delta.to_json()


def test_schemas_are_in_step_with_the_models():
    for path, generated in schemas().items():
        assert json.loads(path.read_text()) == generated, "run `make schemas`"
        jsonschema.validate(generated["examples"][0], generated)


@pytest.mark.parametrize("name", sorted(EXAMPLES.keys() - {"delta"}))
def test_each_example_is_its_kind_of_event(name):
    kind, example = EXAMPLES[name]
    assert type(to_event(example)) is kind
