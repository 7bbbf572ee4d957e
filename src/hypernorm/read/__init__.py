"""Stage 2: files and frames become blocks of cells, with their malformed records set apart."""

from typing import TYPE_CHECKING

from hypernorm.read.files import open_file
from hypernorm.read.frames import open_frame
from hypernorm.read.growing import header_size, whole_size
from hypernorm.read.names import require_columns
from hypernorm.read.redaction import redact_file

if TYPE_CHECKING:
    from hypernorm.read.peek import Peek, peek_file

__all__ = [
    "Peek",
    "header_size",
    "open_file",
    "open_frame",
    "peek_file",
    "redact_file",
    "require_columns",
    "whole_size",
]


def __getattr__(name: str) -> object:
    """Peeking loads every reader, and only `infer` needs it."""
    if name not in ("Peek", "peek_file"):
        raise AttributeError(name)
    from hypernorm.read import peek

    return getattr(peek, name)
