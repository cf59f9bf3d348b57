"""Reviewers for submissions."""

import logging
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Unpack

from p2v_stream.answers.filters import Filter, Filters
from p2v_stream.answers.reviewers.types import COAUTHOR_YEARS, Reviewers
from p2v_stream.embedded.drafts import read_drafts
from p2v_stream.embedded.methods.base import Id, Methods
from p2v_stream.errors import P2VError
from p2v_stream.events.schema import Paper
from p2v_stream.formats.files.output import check_place, check_suffix, replacing
from p2v_stream.formats.queries.reviewing import (
    affinity_lines,
    pool_member,
    read_conflicts,
    read_pool,
)
from p2v_stream.formats.reading import Input

File = str | os.PathLike[str]

log = logging.getLogger(__name__)


class ReviewerMethods(Methods):
    def reviewers(
        self,
        papers: Id | Iterable[Id] = (),
        k: int = 10,
        *,
        drafts: Input | None = None,
        format: str | None = None,
        columns: Mapping[str, str] | None = None,
        pool: File | Iterable[str | Mapping[str, Any]] | None = None,
        conflicts: File | Iterable[tuple[Id, Id]] = (),
        keep_conflicts: bool = False,
        coauthor_years: int = COAUTHOR_YEARS,
        assign: int | None = None,
        load: int | None = None,
        affinities: File | None = None,
        **filters: Unpack[Filters],
    ) -> list[Reviewers]:
        """The people who could review each submission, or those who are assigned to it.

        Parameters
        ----------
        papers
            The ids of submissions that are in the library.
        k
            The most people to rank for each.
        drafts, format, columns
            Submissions that are not, as for `influence`.
        pool
            The people to choose among, or a file of them. Each is an author's name or id, or a dict
            with an `id` and any of `papers`, `name` and `load`. The default is every author.
        conflicts
            Pairs of a submission and a reviewer who is left out for it, or a file of them.
        keep_conflicts
            Whether to keep a submission's authors and their recent co-authors.
        coauthor_years
            For how long a paper together is a conflict.
        assign
            Gives each submission just so many reviewers, with the greatest sum of affinities.
        load
            The most submissions for one reviewer. The default is an even share.
        affinities
            A file to write every affinity to, as OpenReview's matcher reads them.
        **filters
            The reviewers' papers that count. See `Filters`.

        Returns
        -------
        list of Reviewers
            One for each of `papers`, and then for each draft.

        Examples
        --------
        >>> [ranking] = library.reviewers(drafts=[{"title": "Entropy of black holes"}])
        >>> ranking[0]["name"], ranking[0]["why"]
        ('Ann Lee', ['wrote “Black hole entropy”'])
        """
        from p2v_stream.answers.reviewers.matching import Matching  # SciPy is slow to import

        if load is not None and assign is None:
            raise P2VError("A load goes with an assignment: also say how many reviewers to assign.")
        if affinities is not None:
            check_place(Path(affinities))
            check_suffix(Path(affinities), "affinities", [".csv", ".txt"])
        asked: list[Id | Paper] = [papers] if isinstance(papers, str | int) else [*papers]
        asked += [] if drafts is None else read_drafts(drafts, format, columns)
        if isinstance(pool, str | os.PathLike):
            members = read_pool(Path(pool))
        else:
            members = [pool_member(one, f"Reviewer {n}") for n, one in enumerate(pool or (), 1)]
        if isinstance(conflicts, str | os.PathLike):
            conflicts = read_conflicts(Path(conflicts))
        with self._snapshot() as snapshot:
            matching = Matching(
                snapshot,
                asked,
                k if assign is None else assign,
                None if pool is None else members,
                conflicts,
                keep_conflicts,
                coauthor_years,
                Filter.of(filters),
            )
            for warning in matching.warnings:
                log.warning("%s", warning)
            found = matching.rankings() if assign is None else matching.assignment(load)
        if affinities is not None:
            with replacing(Path(affinities)) as file:
                ids = [one.id for one in matching.submissions]
                file.writelines(affinity_lines(ids, matching.reviewers, matching.scores))
        return found
