"""The rules by which events change a library."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, Literal

import numpy as np

from p2v_stream.events.delta import Delta, Rejection
from p2v_stream.events.schema import (
    Citation,
    CitationDeletion,
    Merge,
    Paper,
    PaperDeletion,
    Unmerge,
)
from p2v_stream.library import identity, merging, new_papers, retractions, sources
from p2v_stream.library.better import improved, joined
from p2v_stream.library.catalogue import fields_of
from p2v_stream.library.changes import Changes
from p2v_stream.library.columns import Columns, Prepared, fits_columns, in_columns
from p2v_stream.library.holdings import Holdings
from p2v_stream.library.ids import Status
from p2v_stream.library.offsets import AppliedOffsets
from p2v_stream.storage.arrays import check_rows
from p2v_stream.storage.store import Store

Outcome = Literal["new", "updated", "merged", "unchanged"]


def _is_no_news(paper: Paper, held: dict[str, Any], record: dict[str, Any]) -> bool:
    """An encoder sees only the event. Its text may be a repeat, or a title without the abstract."""
    if not paper.abstract:
        return bool(paper.title) and ("abstract" in held or paper.title == held.get("title"))
    return all(record.get(text) == held.get(text) for text in ("title", "abstract"))


class Library(Holdings):
    def __init__(self, min_count: int, store: Store | None = None) -> None:
        """What the store holds. With none, it is empty and lives in memory."""
        super().__init__(min_count, store)
        self.offsets = AppliedOffsets(self.store)
        # The row of each new paper, in order. One that came without text is listed again with it.
        self.arrivals = self.store.array("arrivals", np.int32)
        self.outcomes: Counter[Outcome] = Counter()  # of papers' records, since it was loaded
        self.on_record: Callable[[identity.Placed], None] | None = None

    def apply(self, deltas: Iterable[Prepared]) -> Changes:
        admitted = (one for one in deltas if isinstance(one, Columns) or self.offsets.admit(one))
        for one in in_columns(admitted, self._seems_new):
            self._add_columns(one) if isinstance(one, Columns) else self._apply_one(one)
        if self.written:
            self.written.settle()
        self.log.clashes += self.embeddings.take_refusals()
        changes = self.log.take()
        for row in self.graph.take_unlinked().tolist():
            if self.ids.status[row] != Status.PAPER:
                if self.ids.status[row] == Status.DELETED:
                    self.statements.set_usual_id(row, "")
                self.ids.release(row)
        return changes

    def _seems_new(self, delta: Delta) -> bool:
        """Columns that `add_new` would turn down are not worth making."""
        event = delta.event
        is_new = isinstance(event, Paper) and not self.ids.is_paper(event.id)
        return is_new and new_papers.takes_columns(self) and fits_columns(delta)

    def _add_columns(self, papers: Columns) -> None:
        at = 0
        while at < len(papers):
            rows = new_papers.add_new(self, papers, at)
            self.outcomes["new"] += len(rows)
            self._note_arrivals(rows)
            if self.on_record:
                for row in rows:
                    self.on_record(identity.Placed(row, False, None))
            if (at := at + len(rows)) < len(papers):
                self._apply_one(papers.delta(at))
                at += 1

    def _apply_one(self, delta: Delta) -> None:
        match delta.event:
            case Paper() as paper:
                self.outcomes[self._add_record(paper, delta)] += 1
            case Citation(citing=citing, cited=cited, context=context):
                words = self.analyser.tokens_of_sentence(context, delta) if context else []
                self.add_citation(citing, cited, (context or "").strip(), words)
            case PaperDeletion(id=name, source_record=str(source)):
                sources.withdraw(self, source, *self.claim([name]))
            case PaperDeletion(id=name):
                self.delete(*self.claim([name]))
            case CitationDeletion(citing=citing, cited=cited):
                if self.written:
                    self.written.settle()
                self._delete_link(self.ids.find(citing), self.ids.find(cited))
            case Merge(id=name, merged_into=into):
                merging.merge(self, name, into, is_forced=True)
            case Unmerge(id=name):
                if not merging.unmerge(self, name):
                    self.log.clashes.append(f"{name} is not merged, so it is not unmerged.")
            case Rejection():
                self.rejected += 1

    def _note_arrivals(self, rows: list[int]) -> None:
        self.arrivals.grow((n_before := len(self.arrivals.values)) + len(rows))
        self.arrivals.values[n_before:] = rows

    def _add_record(self, paper: Paper, delta: Delta) -> Outcome:
        """Tells it from works that only share an id with it, and joins it with its copy."""
        given = fields_of(paper)
        if paper.fallback_id:
            paper = identity.with_free_ids(self, paper, given)
        was_held, n_papers = self.ids.is_paper(paper.id), self.ids.n_papers
        lacked_text = was_held and bool(delta.tokens) and not self._has_text(paper.id)
        row = identity.row_for(self, paper.id, given)
        if retractions.is_outdated(self, paper, row):
            del given["retracted"]
        placed = identity.placed(self, paper, given, row)
        if self.on_record:
            self.on_record(placed)
        self.arriving = None if self.ids.status[row] == Status.PAPER else row
        has_changed = self._add_paper(paper, given, delta, row)
        if has_changed:
            identity.join_copy(self, paper.id)
        self.arriving = None
        for retracted in retractions.take_notice(self, paper):
            marked = Paper(id=self.ids.names[retracted], retracted=True)
            self._add_paper(marked, {"retracted": True}, Delta(event=marked), retracted)
        gain = self.ids.n_papers - n_papers
        if gain > 0 or (lacked_text and not gain and self._has_text(paper.id)):
            self._note_arrivals(self.claim([paper.id]))
        if gain > 0:
            return "new"
        return "merged" if gain or not was_held else "updated" if has_changed else "unchanged"

    def _has_text(self, paper: str) -> bool:
        return (row := self.ids.find(paper)) is not None and bool(self.corpus.tokens.length(row))

    def _add_paper(self, paper: Paper, given: dict[str, Any], delta: Delta, row: int) -> bool:
        """Returns whether it brought a field or a reference."""
        held = self.catalogue[row] if self.ids.status[row] == Status.PAPER else {}
        # A record under an alias is a merged paper's, so the survivor's fields win.
        own = self.ids.names[row] == paper.id
        if not own and self.ids.status[row] == Status.DELETED:
            self.graph.loosened.add(row)
            self.log.clashes.append(
                f"The record of {paper.id} is ignored, as that is an id of the deleted paper "
                f"{self.ids.names[row]}. If it is another work, unmerge it and send it again."
            )
            return False
        record = improved(held, given) if own else joined(held, given)
        sources.note_source(self, paper, row)
        embedding = self.embeddings.admit(paper, delta.encoder)
        if delta.encoder and own and self.embeddings[row] and _is_no_news(paper, held, record):
            embedding = []
        merging.note_record(self, paper, given, embedding, row)
        self.admit(row)
        if record != held:
            self.write_record(row, record, delta)
        has_embedding = bool(embedding) and (own or not self.embeddings[row])
        has_embedding = has_embedding and self.write_embedding(row, embedding)
        for alias in paper.aliases:
            identity.add_alias(self, paper.id, alias)
        n_links, texts = len(self.graph.live), paper.reference_texts or []
        row, *cited = self.cite(paper.id, paper.references)
        has_texts = bool(texts and self.written_references().add(row, texts))
        has_gained, deletions = has_texts or len(self.graph.live) > n_links, self.deletions
        if paper.references_complete and own:
            self._keep_only(row, {*cited}, texts)
        return record != held or has_embedding or has_gained or self.deletions > deletions

    def _keep_only(self, row: int, cited: set[int], texts: list[str]) -> None:
        """Removes the paper's other references, with their sentences."""
        kept = cited
        if self.written:
            self.deletions += self.written.keep_only(row, texts)
        for other in self.stated(row, self.graph.references_of(row)) - cited:
            merging.set_aside_statements(self, row, other)
        if self.written:
            kept = cited | self.written.take_over(row, stated=cited)
        for other in self.graph.references_of(row):
            if other not in kept:
                self._delete_link(row, other)

    def _delete_link(self, citing: int | None, cited: int | None) -> None:
        if citing is not None and cited is not None:
            if self.written:
                self.written.drop_link(citing, cited)
            self.unlink(citing, cited)
            self.deletions += 1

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
        super().check()
        check_rows(self.arrivals.values, len(self.arrivals.values), len(self.ids))
