"""The graph of authors and their papers. Co-authors are never joined: papers have thousands."""

from pathlib import Path

from p2v_stream.events.names import fold_name
from p2v_stream.library.files import Files, json_file, ragged_files, read_json, read_ragged
from p2v_stream.library.roster import Roster
from p2v_stream.storage._ragged import Ragged


def author_key(author: dict[str, str]) -> str:
    """An author is known by the id where there is one, and otherwise by the folded name."""
    return author.get("id") or fold_name(author.get("name", ""))


class Authors:
    def __init__(self) -> None:
        self._adopt(Roster())
        self.names: list[str] = []  # as first written or as corrected, or empty
        self.of_paper, self.papers = Ragged(), Ragged()
        self._bereft: set[int] = set()  # those who have lost a paper in this batch

    def write(self, paper: int, authors: list[dict[str, str]]) -> bool:
        """Returns whether the paper's list of authors has changed."""
        before = self.of_paper[paper]
        corrected = set(before)
        rows = list(
            dict.fromkeys(self._claim(one, corrected) for one in authors if author_key(one))
        )
        if rows != before:
            self.papers.grow(len(self.keys))
            for row in before:
                self.papers.remove(row, paper)
            self.papers.append_to_each(rows, paper)
            self.of_paper[paper] = rows
            self._bereft.update(before)
        return rows != before

    def identity(self, row: int) -> tuple[str, str, int]:
        """Changes when the row is renamed or used again."""
        return self.keys[row], self.names[row], int(self._roster.generations[row])

    def sweep(self) -> list[str]:
        """Forgets the authors who have no paper left, and returns their keys."""
        rows = [row for row in self._bereft if not self.papers.length(row)]
        keys = [self.keys[row] for row in rows]
        for row in rows:
            self._roster.release(row)
            self.names[row], self.papers[row] = "", []
        self._bereft.clear()
        self._roster.take_reused()
        return keys

    def _claim(self, author: dict[str, str], corrected: set[int]) -> int:
        key = author_key(author)
        if (row := self.row_of.get(key)) is None:
            row = self._roster.add(key)
            self.names += [""] * (len(self.keys) - len(self.names))
        if row in corrected or not self.names[row]:
            self.names[row] = author.get("name") or self.names[row]
        return row

    def _adopt(self, roster: Roster) -> None:
        self._roster, self.keys, self.row_of = roster, roster.names, roster.row_of

    def snapshot(self) -> Files:
        return (
            {"authors.json": json_file({"keys": self.keys.copy(), "names": self.names.copy()})}
            | ragged_files("paper-authors", self.of_paper)
            | ragged_files("author-papers", self.papers)
        )

    def restore(self, folder: Path, n_rows: int) -> None:
        saved = read_json(folder / "authors.json")
        self._adopt(Roster(saved["keys"]))
        self.names = saved["names"]
        self.of_paper = read_ragged(folder, "paper-authors", n_rows, len(self.keys))
        self.papers = read_ragged(folder, "author-papers", len(self.keys), n_rows)
