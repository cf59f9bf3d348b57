import pytest
from fastapi.routing import iter_route_contexts

from tests.web.serving import WRITE_TOKEN

JSON = {"Content-Type": "application/json"}


@pytest.mark.parametrize(
    ("address", "detail"),
    [
        ("paper", "`id` is missing. Add `id=…` to the address."),
        ("paper?id=", "`id` is empty."),
        ("similar?id=a&id=", "`id` is empty."),
        ("search?q=a&k=0&offset=x", "`k` must be at least 1. `offset` must be a whole number."),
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


def routes_of(api):
    """Every route but the two pages, also those that the schema leaves out."""
    for route in iter_route_contexts(api.app.routes):
        if route.methods and route.path not in ("/", "/docs"):
            yield from ((method, route.path) for method in route.methods)


def test_every_route_refuses_a_parameter_and_a_key_that_it_does_not_know(api):
    routes = list(routes_of(api))
    token = {"Authorization": f"Bearer {WRITE_TOKEN}"}
    assert {("GET", "/feeds/similar"), ("POST", "/snippets"), ("GET", "/metrics")} < set(routes)
    for method, path in routes:
        by_address = api.request(method, path, params={"exclud": "a"}, headers=token)
        by_body = api.request(method, path, json={"exclud": "a"}, headers=token)
        for reply in (by_address, by_body):
            assert (reply.status_code, reply.json()["code"]) == (422, "invalid_request"), path
        assert "`exclud` is no parameter" in by_address.text
        assert ("`exclud` is no key" if method == "POST" else "takes no body") in by_body.text


@pytest.mark.parametrize(
    ("address", "body", "detail"),
    [
        ("paper?id=a&k=3", None, "`k` is no parameter of this route. It takes `id`."),
        ("stats?where[a]=b", None, "`where[a]` is no parameter of this route. It takes none."),
        ("citers?id=a&id=b", None, "`id` is given 2 times. This route takes it once."),
        ("papers?since=1&since=2", None, "`since` is given 2 times. This route takes it once."),
        ("recommend", {"title": "a", "k": 3}, "`k` is no key of this route's body."),
        ("infer", {"context": "a"}, "`context` is no key of this route's body."),
        ("infer", {"authors": ["A", {"nmae": "B"}]}, "`authors` has the unknown key `nmae`."),
    ],
)
def test_what_would_be_ignored_is_named(api, address, body, detail):
    reply = api.request("POST" if body else "GET", f"/api/v1/{address}", json=body)
    assert (reply.status_code, reply.json()["detail"]) == (422, detail)


def test_a_link_to_a_page_may_carry_another_sites_parameters(api):
    assert api.get("/?utm_source=mail").is_success and api.get("/docs?utm_source=mail").is_success
