import json

import pytest

from p2v_stream import P2VError
from p2v_stream.embedded.drafts import read_drafts


@pytest.mark.parametrize("bad", ['{"title": "Cut sh', '{"context": "A sentence."}'])
def test_a_bad_record_never_shifts_the_answers_of_drafts_without_ids(tmp_path, caplog, bad):
    file, unnamed = tmp_path / "drafts.jsonl", json.dumps({"title": "Moss"})
    file.write_text("\n".join([unnamed, bad, json.dumps({"id": "b"})]))
    assert [draft.id for draft in read_drafts(file)] == ["(draft)", "b"]
    assert "Set aside" in caplog.text
    file.write_text("\n".join([unnamed, bad, unnamed]))
    with pytest.raises(P2VError, match=r"Correct or remove .*2: "):
        read_drafts(file)
