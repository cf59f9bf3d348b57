"""The rules by which events change a library."""

import zlib
from collections import Counter
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np

from p2v_stream.events.delta import Delta, Rejection
from p2v_stream.events.ids import preprint_of
from p2v_stream.events.metadata import updated
from p2v_stream.events.schema import Citation, CitationDeletion, Merge, Paper, PaperDeletion
from p2v_stream.library.authors import Authors
from p2v_stream.library.catalogue import Catalogue
from p2v_stream.library.changes import ChangeLog, Changes
from p2v_stream.library.corpus import Corpus
from p2v_stream.library.dates import Dates
from p2v_stream.library.facets import Facets
from p2v_stream.library.graph import Graph
from p2v_stream.library.ids import Ids, Status
from p2v_stream.library.offsets import AppliedOffsets
from p2v_stream.library.sentences import Sentences
from p2v_stream.library.work_index import WorkIndex
from p2v_stream.library.written import WrittenReferences
from p2v_stream.storage.arrays import check_rows
from p2v_stream.storage.store import Store

Outcome = Literal["new", "updated", "merged", "unchanged"]

FIELDS = {"title", "abstract", "authors", "published", "venue", "keywords", "volume", "pages"}
LONG_CHAIN = 16  # aliases


class Library:
    def __init__(self, min_count: int, store: Store | None = None) -> None:
        """What the store holds. With none, it is empty and lives in memory."""
        self.store = store = store or Store()
        self.ids = Ids(store)
        self.graph = Graph(store, self.ids)
        self.corpus = Corpus(store, min_count)
        self.catalogue = Catalogue(store, "catalogue")
        self.sentences = Sentences(store, self.corpus)
        self.authors = Authors(store)
        self.dates = Dates(store)
        self.facets = Facets(store)
        self.works = WorkIndex(store, self.ids, self.catalogue)
        self.offsets = AppliedOffsets(store)
        # Checksums by which an index finds what is new.
        self.text_marks = store.array("text-marks", np.uint32)
        # The row of each new paper, in order. One that came without text is listed again with it.
        self.arrivals = store.array("arrivals", np.int32)
        saved = store.facts(
            "library", lambda: {"rejected": self.rejected, "has_written": bool(self.written)}
        )
        self.rejected: int = saved.get("rejected", 0)
        self.written = self._written_in(store) if saved.get("has_written") else None
        self.outcomes: Counter[Outcome] = Counter()  # of papers' records, since it was loaded
        self.deletions = 0  # of papers and of links, since it was loaded
        self._log = ChangeLog(self.ids, self.graph, self.corpus, self.sentences, self.authors)

    def apply(self, deltas: Iterable[Delta]) -> Changes:
        for delta in filter(self.offsets.admit, deltas):
            match delta.event:
                case Paper() as paper:
                    self.outcomes[self._add_record(paper, delta.tokens)] += 1
                case Citation() as citation:
                    citing, cited = self._claim([citation.citing, citation.cited])
                    self._link(citing, [cited])
                    sentence = (citation.context or "").strip()
                    if sentence and self.ids.status[citing] != Status.DELETED:
                        self.sentences.add(citing, cited, sentence, delta.tokens.get("context", []))
                case PaperDeletion() as deletion:
                    self._delete(*self._claim([deletion.id]))
                case CitationDeletion() as deletion:
                    if self.written:
                        self.written.settle()
                    self._unlink(self.ids.find(deletion.citing), self.ids.find(deletion.cited))
                case Merge() as merge:
                    self._merge(merge.id, *self._claim([merge.merged_into]))
                case Rejection():
                    self.rejected += 1
        if self.written:
            self.written.settle()
        changes = self._log.take()
        for row in self.graph.take_unlinked().tolist():
            if self.ids.status[row] != Status.PAPER:
                self.ids.release(row)
        return changes

    def grow(self) -> None:
        """Gives every part a row for each id."""
        n_rows = len(self.ids.names)
        for part in (self.graph, self.corpus, self.authors.of_paper, self.dates.days):
            part.grow(n_rows)
        self.text_marks.grow(n_rows)
        if self.written:
            self.written.grow(n_rows)

    def _claim(self, names: list[str]) -> list[int]:
        before, rows = len(self.ids.names), self.ids.claim(names)
        if len(self.ids.names) > before:
            self.grow()
        return rows

    def _write_record(self, row: int, record: dict[str, Any]) -> None:
        former_keys = self.works.write(row, record)
        if self.written:
            self.written.note_paper(row, former_keys)
        self.facets.write(row, self.catalogue[row], record)
        self.catalogue[row] = record
        self._log.rewritten.add(row)
        if self.authors.write(row, record.get("authors", [])):
            self._log.corrected.add(row)
        self.dates.write(row, record.get("published"))
        texts = [record.get("title", ""), record.get("abstract", ""), *record.get("keywords", ())]
        texts += [author.get("name", "") for author in record.get("authors", ())]
        texts.append(record.get("published", "")[:4])
        self.text_marks.values[row] = zlib.crc32("\0".join(texts).encode()) if any(texts) else 0

    def _add_record(self, paper: Paper, tokens: dict[str, list[str]]) -> Outcome:
        """Tells it from works that only share an id with it, and joins it with its copy."""
        if paper.fallback_id:
            shared, paper = paper.id, self.works.kept_apart(paper, paper.fallback_id)
            row = self.ids.find(shared)
            if shared != paper.id and row is not None and self.ids.aliases.owner(paper.id) == row:
                self.ids.aliases.remove(paper.id)  # release 0.1 made one paper of such chapters
                self._log.renamed.add(paper.id)
        was_held, n_papers = self.ids.is_paper(paper.id), self.ids.n_papers
        lacked_text = was_held and bool(tokens) and not self._has_text(paper.id)
        has_changed = self._add_paper(paper, tokens)
        if has_changed and (copies := self.works.copies_of(paper.id)):
            self._merge(*copies)
        gain = self.ids.n_papers - n_papers
        if gain > 0 or (lacked_text and not gain and self._has_text(paper.id)):
            self.arrivals.grow(len(self.arrivals.values) + 1)
            self.arrivals.values[-1:] = self._claim([paper.id])
        if gain > 0:
            return "new"
        return "merged" if gain or not was_held else "updated" if has_changed else "unchanged"

    def _has_text(self, paper: str) -> bool:
        return (row := self.ids.find(paper)) is not None and bool(self.corpus.tokens.length(row))

    def _add_paper(self, paper: Paper, tokens: dict[str, list[str]]) -> bool:
        """Returns whether it brought a field or a reference."""
        [row] = self._claim([paper.id])
        held = self.catalogue[row] if self.ids.status[row] == Status.PAPER else {}
        given = paper.model_dump(include=FIELDS, exclude_none=True)
        # A record under an alias is a merged paper's, so the survivor's fields win.
        own = self.ids.names[row] == paper.id
        if not own and self.ids.status[row] == Status.DELETED:
            self.graph.loosened.add(row)
            return False
        updates = {k: v for k, v in given.items() if (held.get(k) != v if own else k not in held)}
        if paper.metadata:
            stored = held.get("metadata", {})
            merged = updated(stored, paper.metadata) if own else updated(paper.metadata, stored)
            updates |= {"metadata": merged} if merged != stored else {}
        self._admit(row)
        if updates:
            self._write_record(row, {k: v for k, v in (held | updates).items() if v != {}})
            self.corpus.write(row, {k: words for k, words in tokens.items() if k in updates})
        for alias in paper.aliases:
            row = self._merge(alias, row)
        n_links = len(self.graph.live)
        self._link(row, cited := self._claim(paper.references))
        has_texts = bool(paper.reference_texts and self._written().add(row, paper.reference_texts))
        has_gained, deletions = has_texts or len(self.graph.live) > n_links, self.deletions
        if paper.references_complete and own:
            self._keep_only(row, {*cited}, paper.reference_texts or [])
        return bool(updates) or has_gained or self.deletions > deletions

    def _keep_only(self, row: int, cited: set[int], texts: list[str]) -> None:
        """Removes the paper's other references, with their sentences."""
        kept = cited
        if self.written:
            self.deletions += self.written.keep_only(row, texts)
            kept = cited | self.written.take_over(row, stated=cited)
        for other in self.graph.live.references[row] + self.graph.dormant.references[row]:
            if other not in kept:
                self._unlink(row, other)

    def _link(self, citing: int, cited: list[int]) -> None:
        self.graph.link(citing, cited)
        if self.written:
            self.written.note_stated(citing, cited)

    def _written(self) -> WrittenReferences:
        if not self.written:
            self.written = self._written_in(self.store)
            self.written.grow(len(self.ids))
        return self.written

    def _written_in(self, store: Store) -> WrittenReferences:
        return WrittenReferences(store, self.ids, self.graph, self.works, self._claim)

    def _admit(self, row: int) -> None:
        before = self.ids.status[row]
        if before != Status.PAPER:
            self.ids.mark(row, Status.PAPER)
            self._log.arrived[row] = None
            if self.written:
                self.written.note_paper(row)
            self._log.renamed.update(self.ids.aliases.of(row))
        if before == Status.DELETED:
            self.graph.move_links(row, row)

    def _delete(self, row: int) -> None:
        self._log.renamed.update([self.ids.names[row], *self.ids.aliases.of(row)])
        if self.written:
            self.written.drop(row)
        self.ids.mark(row, Status.DELETED)
        self.deletions += 1
        self._log.removed.add(row)
        self.graph.move_links(row, row, keep_references=False)
        for said in self.sentences.take_all(row).values():
            self.sentences.drop(said)
        self.corpus.erase(row)
        self._write_record(row, {})

    def _unlink(self, citing: int | None, cited: int | None) -> None:
        if citing is not None and cited is not None:
            if self.written:
                self.written.drop_link(citing, cited)
            self.graph.unlink(citing, cited)
            self.deletions += 1
            self.sentences.drop(self.sentences.take(citing, cited))

    def _merge(self, name: str, survivor: int) -> int:
        """Returns the survivor's row, which may be another by then."""
        if is_restated := bool(preprint_of(name)):  # it brings its arXiv id along
            self._log.renamed.add(name)
        is_implied = is_restated or name in self.ids.tombstones
        row = self._claim([name])[0] if is_implied else self.ids.find(name)
        self.graph.loosened.update([survivor] if row is None else [survivor, row])
        if row is None:
            self.ids.aliases.add([name], survivor)
            self._log.renamed.add(name)
            if self.written:
                self.written.note_paper(survivor)
        elif row != survivor:
            if self.ids.status[survivor] == Status.DELETED:
                self._delete(row)
            elif self.ids.status[row] == Status.PAPER:
                self._admit(survivor)
                self._hand_over_fields(row, survivor)
            if self._is_end_of_chain(row, survivor):
                row, survivor = self._trade_rows(row, survivor)
            self._log.renamed.update(self.ids.all_names(row))
            self._hand_over_sentences(row, survivor)
            if self.written:
                self.written.hand_over(row, survivor)
            self.ids.merge(row, survivor)
            self._log.removed.add(row)
            self.graph.move_links(row, survivor)
        return survivor

    def _is_end_of_chain(self, row: int, survivor: int) -> bool:
        """Moving all that it has gathered, at each merge of a chain, would take quadratic time."""
        gathered, others = (self.ids.aliases.count(one) for one in (row, survivor))
        is_live = Status.DELETED not in (self.ids.status[row], self.ids.status[survivor])
        return is_live and gathered > max(others, LONG_CHAIN)

    def _trade_rows(self, row: int, survivor: int) -> tuple[int, int]:
        """The survivor's id and fields move, in place of the other's links and aliases."""
        self._hand_over_fields(survivor, row)
        self.ids.swap(row, survivor)
        self._log.arrived[row] = None
        self._log.with_new_id.add(row)
        return survivor, row

    def _hand_over_fields(self, row: int, survivor: int) -> None:
        merged, kept = self.catalogue[row], self.catalogue[survivor]
        self.corpus.move(row, survivor, [name for name in merged if name not in kept])
        metadata = updated(merged.get("metadata", {}), kept.get("metadata", {}))
        self._write_record(survivor, merged | kept | ({"metadata": metadata} if metadata else {}))
        self._write_record(row, {})

    def _hand_over_sentences(self, row: int, survivor: int) -> None:
        for cited, said in self.sentences.take_all(row).items():
            self.sentences.put(survivor, cited, said)
        for citing in self.graph.live.citers[row] + self.graph.dormant.citers[row]:
            self.sentences.put(citing, survivor, self.sentences.take(citing, row))

    def cited_by(self, draft: Paper) -> set[int]:
        """The rows that a paper would cite if it joined. Nothing is added for it."""
        rows = list(map(self.ids.find, draft.references))
        if draft.reference_texts:
            written = self.written or self._written_in(Store())
            rows += map(written.target_of, draft.reference_texts)
        return {row for row in rows if row is not None}

    def record(self, row: int) -> dict[str, Any]:
        """A paper as an event, without its references to deleted papers."""
        names = self.ids.names
        references = self.graph.live.references[row]
        return {
            "id": names[row],
            **self.catalogue[row],
            "references": [names[cited] for cited in references],
            "aliases": list(self.ids.aliases.of(row)),
        } | ({"reference_texts": texts} if self.written and (texts := self.written.of(row)) else {})

    def counts(self) -> dict[str, int]:
        return {
            "papers": self.ids.n_papers,
            "citations": len(self.graph.live),
            "words": self.corpus.words.count,
            "authors": self.authors.keys.count,
            "sentences": self.sentences.count,
            "rejected": self.rejected,
        }

    def check(self) -> None:
        """Reads it all, and raises ValueError where native code could be led out of bounds."""
        n_rows = len(self.ids)
        for whole in (self.ids, self.catalogue, self.works):
            whole.check()
        for part in (self.graph.live, self.graph.dormant, self.sentences, self.authors):
            part.check(n_rows)
        self.facets.check(n_rows)
        check_rows(self.arrivals.values, len(self.arrivals.values), n_rows)
        self.corpus.check(n_rows, len(self.sentences.ends.values))
        for column in (self.dates.days, self.text_marks):
            check_rows(column.values, n_rows)
        if self.written:
            self.written.check(n_rows)
