"""A library's parts, and the edits that keep them in step."""

from collections import deque
from typing import Any

from p2v_stream.events.delta import Delta
from p2v_stream.events.ids import preprint_of
from p2v_stream.library.analyser import Analyser
from p2v_stream.library.authors import Authors
from p2v_stream.library.catalogue import Catalogue
from p2v_stream.library.changes import ChangeLog
from p2v_stream.library.citation_keys import CitationKeys
from p2v_stream.library.corpus import Corpus
from p2v_stream.library.dates import Dates
from p2v_stream.library.embeddings import Embeddings, Packed
from p2v_stream.library.facets import Facets
from p2v_stream.library.graph import Graph
from p2v_stream.library.ids import Ids, Status
from p2v_stream.library.members import Members, checksums_of
from p2v_stream.library.sentences import Sentences
from p2v_stream.library.statements import Statement, Statements
from p2v_stream.library.suggestions import Suggestions
from p2v_stream.library.work_index import WorkIndex
from p2v_stream.library.written import WrittenReferences
from p2v_stream.storage._strings import IdMap
from p2v_stream.storage.arrays import check_rows
from p2v_stream.storage.store import Store

OPENING, MOST_OPENINGS = 200, 100_000  # the first is in characters


class Holdings:
    """Only `Library.apply`, and the rules that it calls, may edit them."""

    def __init__(self, min_count: int, store: Store | None = None) -> None:
        """What the store holds. With none, it is empty and lives in memory."""
        self.store = store = store or Store()
        self.ids = Ids(store)
        self.graph = Graph(store, self.ids)
        self.corpus = Corpus(store, min_count)
        self.catalogue = Catalogue(store, "catalogue")
        self.embeddings = Embeddings(store)
        self.sentences = Sentences(store, self.corpus)
        self.authors = Authors(store, self.catalogue)
        self.dates = Dates(store)
        self.facets = Facets(store)
        self.works = WorkIndex(store, self.ids, self.catalogue)
        self.suggestions = Suggestions(store, self.ids, self.catalogue, self.works)
        self.retracted_ids = IdMap(store, "retracted-ids")  # that notices name
        self.citation_keys = CitationKeys(store, self.ids)
        self.arriving: int | None = None  # the row of a new paper, while its record is applied
        self.members = Members(store)
        self.statements = Statements(store, self.ids, self.sentences)
        self.analyser = Analyser(store, self.corpus, self.catalogue)
        self.text_marks = self.analyser.marks
        saved = store.facts(
            "library", lambda: {"rejected": self.rejected, "has_written": bool(self.written)}
        )
        self.rejected: int = saved.get("rejected", 0)
        self.written = self._written_in(store) if saved.get("has_written") else None
        self.deletions = 0  # of papers and of links, since it was loaded
        # Never stored. By these the next save finds the versions that were set aside without an id.
        self.deleted_openings: deque[str] = deque(maxlen=MOST_OPENINGS)
        self.log = ChangeLog(self.ids, self.graph, self.corpus, self.sentences, self.authors)

    def grow(self) -> None:
        """Gives every part a row for each id."""
        n_rows = len(self.ids.names)
        for part in (self.graph, self.corpus, self.authors.of_paper, self.dates.days):
            part.grow(n_rows)
        self.analyser.grow(n_rows)
        self.suggestions.grow(n_rows)
        if self.written:
            self.written.grow(n_rows)

    def claim(self, names: list[str]) -> list[int]:
        before, rows = len(self.ids.names), self.ids.claim(names)
        if len(self.ids.names) > before:
            self.grow()
        return rows

    def write_record(self, row: int, record: dict[str, Any], delta: Delta | None = None) -> None:
        former_keys, former = self.works.write(row, record), self.catalogue[row]
        if self.written:
            self.written.note_paper(row, former_keys)
        self.facets.write(row, former, record)
        self.suggestions.write(row, record)
        self.citation_keys.write(row, former, record)
        self.catalogue[row] = record
        self.log.rewritten.add(row)
        if self.authors.write(row, record.get("authors", []), former.get("authors", [])):
            self.log.corrected.add(row)
        self.dates.write(row, record.get("published"))
        self.analyser.write(row, former, record, delta)

    def write_embedding(self, row: int, embedding: Packed) -> bool:
        """Returns whether it is another."""
        if is_new := embedding != self.embeddings[row]:
            self.embeddings[row] = embedding
            self.log.corrected.add(row)
        return is_new

    def admit(self, row: int) -> None:
        before = self.ids.status[row]
        if before != Status.PAPER:
            self.ids.mark(row, Status.PAPER)
            self.log.arrived[row] = None
            if self.written:
                self.written.note_paper(row)
            self.log.renamed.update(self.ids.aliases.of(row))
        if before == Status.DELETED:
            self.graph.move_links(row, row)

    def dismiss(self, row: int, status: Status) -> None:
        """The row is no paper from now on, and has no fields."""
        self.log.renamed.update(self.ids.all_names(row))
        self.log.removed.add(row)
        if self.written:
            self.written.drop(row)
        self.ids.mark(row, status)
        self.write_embedding(row, [])
        self.write_record(row, {})

    def delete(self, row: int) -> None:
        """What was kept to undo its merges goes too."""
        record = self.catalogue[row]
        self.deleted_openings += [record[k][:OPENING] for k in ("title", "abstract") if k in record]
        if "title" in record and self.ids.aliases.count(row):
            with self.members.edit(self.ids.names[row]) as member:
                member.checksums = checksums_of(record)
        self.dismiss(row, Status.DELETED)
        self.deletions += 1
        for cited in [row, *self.graph.references_of(row)]:
            self.statements.drop(row, cited)
        self.graph.move_links(row, row, keep_references=False)
        for said in self.sentences.take_all(row).values():
            self.sentences.drop(said)
        if self.statements.usual_id(row) != self.ids.names[row]:
            self.note_parents(row)  # it may give up its row, and the usual id with that
        for name in filter(self.members.__contains__, self.ids.all_names(row)):
            with self.members.edit(name) as member:
                member.delete()
                member.status = None if name == self.ids.names[row] else member.status

    def parent_of(self, alias: str, row: int) -> str:
        if (preprint := preprint_of(alias)) and self.ids.find(preprint) == row:
            return preprint
        return self.members[alias].parent or self.statements.usual_id(row)

    def note_parents(self, row: int) -> None:
        """Comes before a row's aliases lose the usual id that stands in for their parents."""
        for alias in self.ids.aliases.of(row):
            with self.members.edit(alias) as member:
                member.parent = self.parent_of(alias, row)

    def cite(self, name: str, references: list[str], sentence: str = "") -> list[int]:
        """Links the rows of these ids, and returns them. The caller adds the `sentence`."""
        names = [name, *references]
        self.link(names, rows := self.claim(names), sentence)
        return rows

    def link(self, names: list[str], rows: list[int], sentence: str = "") -> None:
        """The first of these ids, whose rows are given, cites the others."""
        if not (cited := rows[1:]):
            return
        citing, usual = rows[0], self.statements.usual_ids(rows)
        if usual != names or self.graph.cites_any(citing):
            name, *references = names
            stated, is_deleted = (
                self.stated(citing, cited),
                self.ids.status[citing] == Status.DELETED,
            )
            said = [sentence] if sentence and not is_deleted else []
            for row, reference, usual_id in zip(cited, references, usual[1:], strict=True):
                if row == citing and (is_deleted or reference == name):
                    continue
                if (name, reference) != (usual[0], usual_id) or self.statements.has(citing, row):
                    new = [Statement(name, reference, said)]
                    self.statements.add(citing, row, new, row in stated)
                stated.add(row)
        self.graph.link(citing, cited)
        if self.written:
            self.written.note_stated(citing, cited)

    def add_citation(self, citing: str, cited: str, sentence: str, words: list[str]) -> None:
        row, other = self.cite(citing, [cited], sentence)
        if sentence and self.ids.status[row] != Status.DELETED:
            self.sentences.add(row, other, sentence, words)

    def stated(self, citing: int, cited: list[int]) -> set[int]:
        """Those of `cited` that it links to, other than by a written reference alone."""
        sides = self.graph.live.references, self.graph.dormant.references
        linked = {row for side in sides for row in side.among(citing, cited)}.intersection(cited)
        return linked - self.written.derived(citing, cited) if self.written else linked

    def unlink(self, citing: int, cited: int) -> None:
        self.statements.drop(citing, cited)
        self.graph.unlink(citing, cited)
        self.sentences.drop(self.sentences.take(citing, cited))

    def written_references(self) -> WrittenReferences:
        if not self.written:
            self.written = self._written_in(self.store)
            self.written.grow(len(self.ids))
        return self.written

    def _written_in(self, store: Store) -> WrittenReferences:
        return WrittenReferences(store, self.ids, self.graph, self.works, self.claim)

    def check(self) -> None:
        """Reads it all, and raises ValueError where native code could be led out of bounds."""
        n_rows = len(self.ids)
        for whole in (self.ids, self.catalogue, self.works, self.members, self.statements):
            whole.check()
        for part in (self.graph.live, self.graph.dormant, self.sentences, self.authors):
            part.check(n_rows)
        self.facets.check(n_rows)
        self.suggestions.check(n_rows)
        self.retracted_ids.check()
        self.embeddings.check()
        self.citation_keys.check()
        self.corpus.check(n_rows, len(self.sentences.ends.values))
        self.analyser.check(n_rows)
        check_rows(self.dates.days.values, n_rows)
        if self.written:
            self.written.check(n_rows)
