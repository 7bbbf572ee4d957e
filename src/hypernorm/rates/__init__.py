"""Exchange rates: the ECB's, the fixed euro rates, and the user's own table."""

from hypernorm.rates.book import RateBook, RatesSummary
from hypernorm.rates.updates import RatesUpdate, import_file, update
from hypernorm.rates.user_table import TablePair

__all__ = ["RateBook", "RatesSummary", "RatesUpdate", "TablePair", "import_file", "update"]
