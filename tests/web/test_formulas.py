import pytest

from p2v_stream.web.formulas import LONGEST_TEXT, typeset
from p2v_stream.web.snippets import Highlighter


def outline(node):
    """Formulas in brackets, and their scripts and fractions by name."""
    if isinstance(node, str):
        return node
    tag, _, children = node
    inside = "".join(map(outline, children))
    named = {"msub": "sub", "msup": "sup", "mfrac": "frac", "mark": "mark"}
    return f"[{inside}]" if tag == "math" else f"{named[tag]}({inside})" if tag in named else inside


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (r"On $G_2$ and \(\frac{a}{b}\), $$x^2$$", "On [sub(G2)] and [frac(ab)], [sup(x2)]"),
        (r"QED$_{3}$ in $2d$ at $N=2 $", "QED[sub(3)] in [2d] at [N=2]"),
        (r"AdS_5xS^5, W_{1+\infty}, \phi^4", "AdS[sub(5)]xS[sup(5)], W[sub(1+∞)], ϕ[sup(4)]"),
        (r"{\cal N}=4 on ${\Bbb R} \times {\bf Z}$", "[𝒩]=4 on [ℝ×𝐙]"),  # noqa: RUF001
        (r"Schr\"{o}dinger's {\it cat}: 50% R&D", "Schrödinger's cat: 50% R&D"),
        (r"$a<b$ & <i>c</i>", "[a<b] & <i>c</i>"),
    ],
)
def test_tex_is_drawn(text, shown):
    assert "".join(map(outline, typeset(text))) == shown


@pytest.mark.parametrize(
    "text",
    [
        "From $5 to $10 million, or $5-$10, in US$",
        "snake_case in file_1.txt at https://example.org/a_1",
        "$a^b^c$ and ${$",
        r"$\def\a{\a\a}\a$",
        r"\href",
        "\\a" + "{" * 5000,
    ],
    ids=lambda text: text[:20],
)
def test_what_is_no_formula_or_cannot_be_read_stays_as_written(text):
    assert "".join(typeset(text)) == text


def test_a_text_past_the_limit_is_refused(api):
    refused = api.post("/formulas", json={"texts": ["$" * (LONGEST_TEXT + 1)]})
    assert refused.json()["detail"] == "`texts` is longer than 10,000 characters."


@pytest.mark.parametrize(
    ("query", "text", "shown"),
    [
        ("the hole", "Holes of the whole", "mark(Holes) of the whole"),
        ("N=4", "N=2, N=4 and $N=4$", "N=2, mark(N=4) and mark([N=4])"),
        ("non-commutative", "Noncommutative tori", "mark(Noncommutative) tori"),
        ("spacetime kahler", r"K\"ahler space-time", "mark(Kähler space-time)"),
        ("黑洞", "关于黑洞的熵", "关于mark(黑洞)的熵"),
    ],
)
def test_a_querys_words_are_marked_in_any_form(query, text, shown):
    assert "".join(map(outline, Highlighter(query).title(text))) == shown


def test_a_snippet_is_the_short_part_with_the_most_of_the_query():
    filler = "Nothing is said here. " * 20
    text = f"A frog. {filler}We saw $x^2$ frogs in ponds. {filler}"
    found, start = (
        "".join(map(outline, Highlighter(query).snippet(text))) for query in ("pond frog", "newt")
    )
    assert found.startswith("…\xa0We saw [sup(x2)] mark(frogs) in mark(ponds).")
    assert start.startswith("A frog.") and start.endswith("…") and len(start) < 200
