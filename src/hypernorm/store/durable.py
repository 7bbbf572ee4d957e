"""Moved: import from `hypernorm.places.durable` and `hypernorm.store.faults`."""

from hypernorm.places.durable import scratch_file, write
from hypernorm.store.faults import as_store_error

__all__ = ["as_store_error", "scratch_file", "write"]
