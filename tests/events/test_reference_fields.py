import pytest

from p2v_stream.events.matching.fields import fields_of

WHOLE = ("Beta; Delta", "Moss on walls", "J Walls", "2019", "3", "12-19")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Beta A.C., Delta G., Moss on walls, J Walls, 3, 1, pp. 12-19, (2019)", WHOLE),
        ("Beta, A.C., Delta, G., Moss on walls (2019) J Walls, 3 (1), pp. 12-19. , May", WHOLE),
        ("Beta AC, Delta G. Moss on walls. J Walls. 2019;3(1):12–19. doi: 10.1234/a", WHOLE),
        ("Beta AC, Delta G et al (2019) Moss on walls. J Walls 3:12–19 10.1234/a", WHOLE),
        ("Beta, A. C., & Delta, G. (2019). Moss on walls. J Walls, 3(1), 12-19.", WHOLE),
        ("[4] A. Beta and G. Delta, “Moss on walls,” J Walls 3, no. 1 (2019): 12–19.", WHOLE),
        ("Beta AC, 2019, J WALLS, V3, P12", ("Beta", None, "J WALLS", "2019", "3", "12")),
        ("Beta A., Moss on walls, (2019)", ("Beta", "Moss on walls", None, "2019", None, None)),
        ("About moss | Walls", ("", "About moss | Walls", None, None, None, None)),
    ],
)
def test_a_written_reference_gives_its_fields(text, expected):
    found = fields_of(text)
    names = "; ".join(author["family"] for author in found.get("authors", []))
    assert (names, *map(found.get, ("title", "venue", "published", "volume", "pages"))) == expected
