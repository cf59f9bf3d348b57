import doctest

from p2v_stream import P2V, VectorClient


def test_the_example_in_the_clients_docstring_runs(deployment, monkeypatch):
    P2V(deployment.state, threads=1).train({"id": name, "title": "Black holes"} for name in "abc")
    deployment.trainer()
    deployment.wait_for_snapshot(3)
    for name in ("P2V_REDIS", "P2V_NAMESPACE"):
        monkeypatch.setenv(name, deployment.env[name])
    names = {"VectorClient": VectorClient}
    example = doctest.DocTestParser().get_doctest(VectorClient.__doc__, names, "client", None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed
