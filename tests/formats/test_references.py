from tests.formats.samples import named, read

BIBTEX = r"""
% Exported by a reference manager
@String{first = "Journal"}
@comment{groups: {a}}
@Article{key1,
  Title = {The {Schr\"{o}dinger} equation, \emph{100%} of $x^2$ \& more},
  author = {B{\'e}ta, Alpha and {Group 1, Inc. and Partners} and
            van Delta, Jr., Gamma},
  % note = {left out},
  journal = first # " 1",
  year = 2019, month = sep, day = {6},
  doi = {https://doi.org/10.1/A\_b},
  eprint = {1706.03762v2},
  file = {a}, file = {b},
}
@article{broken,
  title = {Never closed,
@online{key1, title = "Two", date = {2018-03/2018-04}, url = {https://arxiv.org/abs/1803.00001}}
"""

RIS = """Provider: A database

TY  - JOUR
T1  - One title
  on two lines
AU  - Beta, Alpha
AU  - Delta, G.
KW  - strings
more keywords
PY  - 2019///
DA  - 2019/09/06/
JO  - Journal 1
N2  - <p>An abstract</p>
DO  - doi:10.1/A
ER  -
TY  - JOUR
TI  - Cut short

\ufeffTY - JOUR
TI – Two
PY - 2018
DA - MAR 24
UR - https://doi.org/10.1/b
ER -
"""


def test_bibtex(tmp_path):
    assert read(tmp_path / "f", BIBTEX) == [
        {
            "id": "10.1/a_b",
            "title": "The Schrödinger equation, 100% of $x^2$ & more",
            "authors": named("Alpha Béta", "Group 1, Inc. and Partners", "Gamma van Delta Jr."),
            "published": "2019-09-06",
            "venue": "Journal 1",
            "aliases": ["1706.03762"],
        },
        "f:16: not a whole BibTeX entry; check its braces and commas",
        {"id": "1803.00001", "title": "Two", "published": "2018-03"},
    ]


def test_bibtex_keeps_the_text_inside_macros_and_zoteros_tags(tmp_path):
    title = r"\textsf{One} {\textless}i{\textgreater}in{\textless}/i{\textgreater} \mbox{R\&D}"
    assert read(tmp_path / "f", f"@book{{k, title={{{title}}}}}")[0]["title"] == "One in R&D"


def test_bibtex_keys_can_be_the_ids(tmp_path):
    first = read(tmp_path / "f", BIBTEX, columns={"id": "key"})[0]
    assert (first["id"], first["aliases"]) == ("key1", ["10.1/a_b", "1706.03762"])


def test_ris(tmp_path):
    assert read(tmp_path / "f", RIS) == [
        {
            "id": "10.1/a",
            "title": "One title on two lines",
            "abstract": "An abstract",
            "authors": named("Alpha Beta", "G. Delta"),
            "published": "2019-09-06",
            "venue": "Journal 1",
            "keywords": ["strings", "more keywords"],
        },
        "f:16: the record does not end with an ER line",
        {"id": "10.1/b", "title": "Two", "published": "2018-03-24"},
    ]


def test_a_paper_with_no_id_gets_the_same_one_from_every_format(tmp_path):
    same = [
        r"@book{k, title={{C}af\'e strings}, author={Beta, Alpha}, year={2019}}",
        "TY  - BOOK\nTI  - Café Strings.\nAU  - Beta, A.\nDA  - 2019/09\nER  - ",
        "Title,Authors,Year\nCAFE STRINGS,Alpha Beta,2019",
    ]
    ids = {read(tmp_path / "f", text)[0]["id"] for text in same}
    assert ids == {"beta-2019-0ef13602ed"}  # libraries hold such ids, so they must never change
    others = [same[2].replace(*change) for change in [("CAFE", "TEA"), ("19", "20"), ("Be", "Ze")]]
    assert len(ids | {read(tmp_path / "f", text)[0]["id"] for text in others}) == 4
