"""Stage 2: files and frames become blocks of cells, with their malformed records set apart."""

from hypernorm.read.files import open_file
from hypernorm.read.frames import open_frame
from hypernorm.read.names import require_columns

__all__ = ["open_file", "open_frame", "require_columns"]
