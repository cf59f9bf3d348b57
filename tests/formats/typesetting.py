"""pdfLaTeX, BibTeX and Pandoc, as readers of a .bib file."""

import json
import re
import subprocess

DOCUMENT = r"""\documentclass{article}%s\begin{document}\nocite{*}
\bibliographystyle{%s}\bibliography{%s}\end{document}"""
MATH_AS_TEXT = """function Math(math)
  return pandoc.Str((pandoc.write(pandoc.Pandoc({pandoc.Plain({math})}), "plain"):gsub("%s", "")))
end"""


def latex_errors(path, style="abbrv", packages=""):
    (path.parent / "paper.tex").write_text(DOCUMENT % (packages, style, path.stem))
    for stale in ("paper.aux", "paper.bbl"):
        (path.parent / stale).unlink(missing_ok=True)
    latex = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "-no-shell-escape", "paper"]
    errors = []
    for command in (latex, ["bibtex", "paper"], latex):
        done = subprocess.run(command, cwd=path.parent, capture_output=True)
        said = done.stdout.decode(errors="replace")
        found = re.findall(r"^!.*\n.*|^.*---line \d+ of file.*", said, re.MULTILINE)
        errors += found or [said[-500:]] * bool(done.returncode)
    return errors


def read_by_pandoc(path):
    """As CSL. BibTeX's titles come in sentence case unless they are in braces."""
    format = {".bib": "biblatex", ".json": "csljson"}[path.suffix]
    (path.parent / "math.lua").write_text(MATH_AS_TEXT)
    command = ["pandoc", "-f", format, "-t", "csljson", "--lua-filter", "math.lua", path.name]
    done = subprocess.run(command, cwd=path.parent, capture_output=True)
    assert not done.returncode, done.stderr.decode()
    return json.loads(done.stdout)
