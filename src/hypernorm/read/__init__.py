"""Stage 2: files and frames become blocks of cells, with their malformed records set apart."""

from hypernorm.read.files import open_file
from hypernorm.read.frames import open_frame
from hypernorm.read.growing import header_size, whole_size
from hypernorm.read.names import require_columns
from hypernorm.read.peek import Peek, peek_file
from hypernorm.read.redaction import redact_file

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
