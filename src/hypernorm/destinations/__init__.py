"""Keeps tables in PostgreSQL, DuckDB and SQLite equal to the store's."""

from hypernorm.destinations.connecting import database_at
from hypernorm.destinations.database import Database
from hypernorm.destinations.loading import bring_up_to_date
from hypernorm.destinations.offer import Changes, Loaded, Offer

__all__ = ["Changes", "Database", "Loaded", "Offer", "bring_up_to_date", "database_at"]
