import pytest

from p2v_stream import P2V
from tests.helpers import PAPERS
from tests.services.deployment import eventually

pytestmark = pytest.mark.usefixtures("no_vector_set")

HOLES = {"id": "holes", "title": "The entropy of black holes"}
SOIL = {"id": "soil", "title": "Carbon in alpine soil", "aliases": ["holes"]}


def test_the_trainer_names_a_clash_and_undoes_a_merge_after_a_restart(deployment):
    P2V(deployment.state, effort=0.05).train([*PAPERS[:30], HOLES])
    deployment.start("ingest")
    trainer = deployment.trainer()
    deployment.publish([SOIL])
    trainer.says("soil .* lists the id holes, which names a different work")
    deployment.publish([{"id": "holes", "merged_into": "soil"}])
    eventually(lambda: deployment.names("alias") == {"holes"})
    trainer.stop()

    deployment.trainer()
    deployment.publish([{"id": "holes", "unmerge": True}])
    eventually(lambda: {"holes", "soil"} <= deployment.names("paper"))
    eventually(lambda: not deployment.names("alias"))
    assert P2V(deployment.state).paper("holes")["title"] == HOLES["title"]
