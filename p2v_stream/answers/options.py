"""The keyword arguments that all lists share: the filters, the page and the order."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from p2v_stream.answers.filters import Filter, Filters
from p2v_stream.answers.listing import Sort
from p2v_stream.answers.people.ranking import AuthorSort

AnyPage = TypeVar("AnyPage")
PAGING = ("offset", "sort")


class Options(Filters, total=False):
    """`Filters`, and a page of papers.

    Attributes
    ----------
    offset
        How many results to skip, for a further page.
    sort
        "relevance", "newest", "oldest" or "citations".
    """

    offset: int
    sort: Sort


class AuthorOptions(Filters, total=False):
    """As `Options`, but people are sorted by "relevance", "papers", "citations" or "name"."""

    offset: int
    sort: AuthorSort


def paged(
    kind: Callable[..., AnyPage], k: int, options: Mapping[str, Any]
) -> tuple[AnyPage, Filter]:
    """The `Page` or `AuthorPage`, and the filter, that these options ask for."""
    page = kind(k, **{name: options[name] for name in PAGING if name in options})
    return page, Filter.of({name: one for name, one in options.items() if name not in PAGING})
