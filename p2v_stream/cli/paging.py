"""The flags that choose a page of a list, and its order."""

from typing import Annotated

import typer

from p2v_stream.answers import listing
from p2v_stream.answers.people import ranking

Offset = Annotated[int, typer.Option(min=0, help="How many results to skip")]
Sort = Annotated[listing.Sort, typer.Option(help="The order")]
AuthorSort = Annotated[ranking.AuthorSort, typer.Option(help="The order")]
