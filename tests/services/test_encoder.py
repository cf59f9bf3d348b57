"""The real models, which are too large for every run."""

import shutil

import pytest

from p2v_stream import P2V, P2VError
from tests.helpers import ask, ids, p2v, write_jsonl
from tests.services.deployment import eventually

pytestmark = pytest.mark.campaign

ENGLISH, MULTILINGUAL = "all-MiniLM-L6-v2", "paraphrase-multilingual-MiniLM-L12-v2"
SUBJECTS = {
    "soccer": "Knee injuries among professional soccer players",
    "bees": "Pesticides and the decline of honey bee colonies",
    "stars": "The collapse of massive stars into black holes",
    "banks": "Interest rates and the lending of central banks",
    "moss": "The growth of moss on old stone walls",
    "sleep": "Sleep and memory in school children",
}
ASPECTS = ("a review", "new evidence", "a model", "ten years of data", "open questions", "a survey")
PAPERS = [
    {"id": f"{subject}-{number}", "title": f"{title}: {aspect}"}
    for number, aspect in enumerate(ASPECTS)
    for subject, title in SUBJECTS.items()
]


def test_a_paper_sent_through_a_worker_is_found_by_a_query_in_another_language(deployment):
    trainer = deployment.trainer()
    worker = deployment.start("ingest", "--encoder", MULTILINGUAL)
    deployment.publish(PAPERS)
    deployment.wait_for_snapshot(len(PAPERS))
    last = {"id": "volcano", "title": "Predicting volcanic eruptions from small earthquakes"}
    deployment.publish([last | {"embedding": [1, 2, 3]}])
    deployment.wait_for(papers=len(PAPERS) + 1, embeddings=len(PAPERS) + 1)

    library = P2V(deployment.state)
    eventually(lambda: library.stats()["embedding_share"])
    assert ids(library.search("Vorhersage von Vulkanausbrüchen", k=1)) == ["volcano"]
    assert ids(library.search("la disparition des abeilles", k=1))[0].startswith("bees")
    worker.says("it has 3 numbers, and the others 384")
    worker.stop()

    deployment.start("ingest", "--encoder", ENGLISH)
    deployment.publish([{"id": "other", "title": "Gaps between prime numbers"}])
    trainer.says(f"p2v rebuild --encoder sentence-transformers/{ENGLISH}")
    deployment.wait_for(papers=len(PAPERS) + 2, embeddings=len(PAPERS) + 1)


def test_a_model_in_a_folder_finds_a_word_that_no_paper_has(tmp_path):
    from sentence_transformers import SentenceTransformer

    SentenceTransformer(ENGLISH).save(str(model := tmp_path / "model"))
    file, state = write_jsonl(tmp_path / "papers.jsonl", PAPERS), tmp_path / "library"
    p2v("train", file, "--state", state, "--encoder", model)
    [answer] = ask("search", "football", "-k", 3, "--state", state)
    assert [name.partition("-")[0] for name in ids(answer["results"])] == ["soccer"] * 3
    shutil.rmtree(model)
    with pytest.raises(P2VError, match=r"folder .* is missing"):
        P2V(state).search("football")
    model.mkdir()
    with pytest.raises(P2VError, match="cannot be loaded"):
        P2V(state).search("football")
