"""The graph of authors and their papers. Co-authors are never joined: papers have thousands."""

from pathlib import Path

from p2v_stream.events.names import fold_name
from p2v_stream.library._ragged import Ragged
from p2v_stream.library.files import Files, json_file, ragged_files, read_json, read_ragged


def author_key(author: dict[str, str]) -> str:
    """An author is known by the id where there is one, and otherwise by the folded name."""
    return author.get("id") or fold_name(author.get("name", ""))


class Authors:
    """Rows are never removed: an author whose papers are all gone has an empty list."""

    def __init__(self) -> None:
        self.keys: list[str] = []
        self.names: list[str] = []  # as first written, or empty
        self.row_of: dict[str, int] = {}
        self.of_paper, self.papers = Ragged(), Ragged()
        self.changed: set[int] = set()
        self.count = 0

    def write(self, paper: int, authors: list[dict[str, str]]) -> None:
        rows = list(dict.fromkeys(self._claim(author) for author in authors if author_key(author)))
        before = self.of_paper[paper]
        if rows != before:
            self.papers.grow(len(self.keys))
            for row in before:
                self.papers.remove(row, paper)
                self.count -= not self.papers.length(row)
            self.count += sum(not self.papers.length(row) for row in rows)
            self.papers.append_to_each(rows, paper)
            self.of_paper[paper] = rows
            self.changed.update(before, rows)

    def _claim(self, author: dict[str, str]) -> int:
        key = author_key(author)
        row = self.row_of.setdefault(key, len(self.keys))
        if row == len(self.keys):
            self.keys.append(key)
            self.names.append("")
        self.names[row] = self.names[row] or author.get("name", "")
        return row

    def snapshot(self) -> Files:
        return (
            {"authors.json": json_file({"keys": self.keys.copy(), "names": self.names.copy()})}
            | ragged_files("paper-authors", self.of_paper)
            | ragged_files("author-papers", self.papers)
        )

    def restore(self, folder: Path) -> None:
        saved = read_json(folder / "authors.json")
        self.keys, self.names = saved["keys"], saved["names"]
        self.row_of = {key: row for row, key in enumerate(self.keys)}
        self.of_paper = read_ragged(folder, "paper-authors")
        self.papers = read_ragged(folder, "author-papers")
        self.count = int((self.papers.lengths() > 0).sum())
