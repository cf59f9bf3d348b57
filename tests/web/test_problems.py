import pytest

JSON = {"Content-Type": "application/json"}


@pytest.mark.parametrize(
    ("address", "detail"),
    [
        ("paper", "`id` is missing. Add `id=…` to the address."),
        ("paper?id=", "`id` is empty."),
        ("similar?id=a&id=", "`id` is empty."),
        ("search?q=a&k=0&since=x", "`k` must be at least 1. `since` must be a whole number."),
        ("search?q=" + "a" * 2001, "`q` is longer than 2,000 characters."),
        ("papers?sort=best", "`sort` must be 'relevance', 'newest', 'oldest' or 'citations'."),
        ("recommend", "This route does not take GET. /docs lists the routes."),
        ("nothing", "Nothing has this address. /docs lists the routes."),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_address_gets_a_sentence(api, address, detail):
    assert api.get(f"/api/v1/{address}").json()["detail"] == detail


@pytest.mark.parametrize(
    ("body", "headers", "detail"),
    [
        ("", JSON, "The body is missing."),
        ("{", JSON, "The body is not valid JSON."),
        ("[]", JSON, "The body must be a JSON object."),
        ("{}", {}, "The body must be a JSON object. Send it as `Content-Type: application/json`."),
        ('{"title": []}', JSON, "`title` must be text."),
        ('{"references": 1}', JSON, "`references` must be a list of ids."),
    ],
)
def test_a_bad_body_gets_a_sentence(api, body, headers, detail):
    assert api.post("/api/v1/infer", content=body, headers=headers).json()["detail"] == detail
