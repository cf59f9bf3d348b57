"""The text and binary formats of word2vec, which gensim loads."""

import re
from functools import partial
from pathlib import Path
from urllib.parse import quote

from p2v_stream.formats.files.output import replacing
from p2v_stream.formats.vectors.writing import VectorExport, VectorWriter, decimals

_UNSAFE = re.compile(r"[\s%]")


def _write(path: Path, export: VectorExport, binary: bool) -> None:
    """A key ends at a space, so spaces are escaped, in a way that `unquote` undoes."""
    with replacing(path) as file:
        file.write(b"%d %d\n" % export.vectors.shape)
        for id, vector in zip(export.ids, export.vectors, strict=True):
            key = _UNSAFE.sub(lambda match: quote(match[0]), id)
            values = vector.astype("<f4").tobytes() if binary else decimals(vector, " ").encode()
            file.write(b"%s %s\n" % (key.encode(), values))


WRITERS = (
    VectorWriter("word2vec", (".txt", ".vec", ".w2v"), partial(_write, binary=False)),
    VectorWriter("word2vec-binary", (".bin",), partial(_write, binary=True)),
)
