import numpy as np
import pytest

from p2v_stream import P2V, P2VError
from tests.helpers import PAPERS, TOPIC, UNSEEN
from tests.services.deployment import eventually


@pytest.fixture
def running(deployment):
    P2V(deployment.state, effort=0.1).train(PAPERS)
    deployment.start("ingest")
    return deployment.trainer()


def test_forecasts_and_authors_are_published_and_a_new_paper_gets_its_forecast(deployment, running):
    def held(kind, name):
        return deployment.redis.hgetall(f"{deployment.namespace}:{kind}:{name}")

    library, name = P2V(deployment.state), PAPERS[20]["id"]
    fields = eventually(lambda: b"influence" in (fields := held("paper", name)) and fields)
    [forecast] = library.influence(name)
    published = [float(fields[b"influence" + end]) for end in (b"", b"_low", b"_high")]
    assert published == pytest.approx([forecast[k] for k in ("predicted", "low", "high")], abs=0.01)

    deployment.publish([UNSEEN[0] | {"authors": ["Newcomer 1"]}])
    first = eventually(lambda: b"influence" in (new := held("paper", UNSEEN[0]["id"])) and new)
    assert (
        float(first[b"influence_low"])
        <= float(first[b"influence"])
        <= float(first[b"influence_high"])
    )
    assert eventually(lambda: held("author", "newcomer 1"))[b"name"] == b"Newcomer 1"
    deployment.publish([{"id": UNSEEN[0]["id"], "deleted": True}])
    eventually(lambda: not held("author", "newcomer 1"))

    deployment.publish([{"id": paper["id"], "published": "2024"} for paper in PAPERS])
    eventually(lambda: b"influence" not in held("paper", name))
    running.stop()
    keys, vectors = library.vectors("authors")
    published = [np.frombuffer(held("author", key)[b"vector"], "<f4") for key in keys]
    np.testing.assert_allclose(published, vectors, atol=1e-6)


def test_the_vector_set_follows_arrivals_deletions_and_training(deployment, running):
    if not deployment.redis.command_list(pattern="vadd"):
        pytest.skip("this Redis has no vector sets")
    key, ask = f"{deployment.namespace}:{{index}}:papers", deployment.redis.execute_command
    eventually(lambda: ask("VCARD", key) == len(PAPERS))
    deployment.publish([*UNSEEN, {"id": PAPERS[0]["id"], "deleted": True}])
    ids = np.array([paper["id"] for paper in PAPERS[1:] + UNSEEN])
    deployment.wait_for_snapshot(len(ids))
    eventually(lambda: running.metric("p2v_pairs_owed") == 0 and ask("VCARD", key) == len(ids))
    assert not ask("VISMEMBER", key, PAPERS[0]["id"])

    def recall():
        vectors, shares = np.array(deployment.client.vectors(ids)), []
        for at in range(0, len(ids), 20):
            exact = ids[np.argsort(-vectors @ vectors[at])[:10]]
            found = ask("VSIM", key, "ELE", str(ids[at]), "COUNT", 10)
            shares.append(np.isin(exact, [name.decode() for name in found]).mean())
        return np.mean(shares)

    def furthest_from_its_hash():
        indexed = np.array([ask("VEMB", key, str(name)) for name in ids], float)
        return np.sum(indexed * deployment.client.vectors(ids), axis=1).min()

    eventually(lambda: furthest_from_its_hash() > 0.99 and recall() > 0.85, pause=0.5)
    deployment.redis.unlink(key)
    eventually(lambda: ask("VCARD", key) == len(ids))


def test_a_title_gets_a_vector_on_its_subject_and_a_correction_moves_it(deployment, running):
    client, known = deployment.client, [paper["id"] for paper in PAPERS]
    deployment.wait_for_snapshot(len(PAPERS))
    deployment.publish([{"id": "new"}])
    key = f"{deployment.namespace}:paper:new"
    assert eventually(lambda: deployment.redis.hget(key, "blank")) == b"1"
    assert client.similar(known[0], among=["new"]) == []
    with pytest.raises(P2VError, match="nothing is known"):
        client.similar("new")

    for paper in {paper["venue"]: paper for paper in UNSEEN[:4]}.values():
        before = client.vector("new")
        deployment.publish([{"id": "new", "title": paper["title"]}])
        eventually(lambda before=before: client.vector("new") @ before < 0.5)
        found = client.similar("new", 5, among=known)
        assert {TOPIC[name] for name, _ in found} == {paper["venue"]}


def test_the_client_ranks_by_cosine_times_boost(deployment, running):
    deployment.wait_for_snapshot(len(PAPERS))
    library, name = P2V(deployment.state), PAPERS[300]["id"]
    ids, vectors = library.vectors()
    for boosted, factors in ((False, 1), (True, library.boosts())):
        scores = dict(zip(ids, vectors @ library.vector(name) * factors, strict=True))
        best = sorted((scores[one] for one in scores.keys() - {name}), reverse=True)[:10]
        found = deployment.client.similar(name, among=ids, boosted=boosted)
        assert found == [(one, pytest.approx(scores[one], abs=1e-4)) for one, _ in found]
        assert [score for _, score in found] == pytest.approx(best, abs=1e-4)  # ties may swap
    if deployment.redis.command_list(pattern="vadd"):
        eventually(lambda: deployment.redis.exists(f"{deployment.namespace}:{{index}}:papers"))
        eventually(lambda: deployment.client.similar(name) == found)
