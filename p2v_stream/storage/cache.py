"""Small files in the folder's cache, which anyone may delete at any time."""

import uuid
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

Kept = TypeVar("Kept", bound=BaseModel)


def recall(cache: Path | None, name: str, kind: type[Kept]) -> Kept | None:
    with suppress(OSError, ValidationError):
        return kind.model_validate_json((cache / name).read_bytes()) if cache else None
    return None


def keep(cache: Path | None, name: str, value: BaseModel) -> None:
    """Where it cannot be written, as on a full disk, it is derived again the next time."""
    if cache:
        partial = cache / f"{uuid.uuid4().hex}.partial"
        with suppress(OSError):
            try:
                cache.mkdir(exist_ok=True)
                partial.write_text(value.model_dump_json(), "utf-8")
                partial.replace(cache / name)
            finally:
                partial.unlink(missing_ok=True)
