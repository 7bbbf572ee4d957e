import io
import zipfile
from datetime import date
from fractions import Fraction

import pytest

from hypernorm.rates import RateBook, bundled, import_file


class MadeUpEcb:
    """Writes the ECB's formats from {ISO day: {code: rate}}, and stands in for its history."""

    def __init__(self, scratch):
        self.scratch = scratch
        self.folder = scratch / "store" / "rates"
        self.history_file = scratch / "history.zip"

    @staticmethod
    def csv(days):
        codes = sorted(set().union(*days.values()))
        rows = [[day, *(days[day].get(code, "N/A") for code in codes)] for day in days]
        lines = [["Date", *codes], *sorted(rows, reverse=True)]
        return "".join(",".join(line) + ",\n" for line in lines).encode()

    @staticmethod
    def xml(days):
        cubes = ""
        for day, rates in days.items():
            quotes = "".join(f"<Cube currency='{c}' rate='{r}'/>" for c, r in rates.items())
            cubes += f'<Cube time="{day}">{quotes}</Cube>\n'
        return (
            '<?xml version="1.0" encoding="UTF-8"?>\n'
            '<gesmes:Envelope xmlns:gesmes="http://www.gesmes.org/xml/2002-08-01" '
            'xmlns="http://www.ecb.int/vocabulary/2002-08-01/eurofxref">'
            f"<Cube>{cubes}</Cube></gesmes:Envelope>"
        ).encode()

    @staticmethod
    def zipped(content):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(zipfile.ZipInfo("eurofxref-hist.csv"), content)
        return buffer.getvalue()

    def bundle(self, days):
        self.history_file.write_bytes(self.zipped(self.csv(days)))

    def load(self, content):
        file = self.scratch / "download"
        file.write_bytes(self.xml(content) if isinstance(content, dict) else content)
        return import_file(self.folder, file)

    def book(self):
        return RateBook(self.folder)

    def saved(self):
        return {file.name: file.read_bytes() for file in self.folder.glob("*")}


@pytest.fixture
def ecb(tmp_path, monkeypatch):
    """A history that ends on Wednesday 27 March 2024, just before Easter."""
    made_up = MadeUpEcb(tmp_path)
    made_up.bundle(
        {
            "2024-03-26": {"USD": "1.1", "GBP": "0.85", "RUB": "100"},
            "2024-03-27": {"USD": "1.25", "GBP": "0.8"},
        }
    )
    monkeypatch.setattr(bundled, "history_zip", lambda: made_up.history_file)
    return made_up


@pytest.fixture(scope="session")
def look_up():
    """A day's row, with `outcome` added: the exact rate, or else "due" or "none"."""

    def look_up(book, pair, day):
        rates = book.daily(*pair.split())
        assert len(rates) == (book.last_day - book.first_day).days + 1
        clipped = min(max(date.fromisoformat(str(day)), book.first_day), book.last_day)
        row = rates.row((clipped - book.first_day).days, named=True)
        facts = [row[name] for name in ("numerator", "denominator", "rate_source")]
        if row["problem"] is None:
            assert all(facts)
            assert row["due"] is False
            return row | {"outcome": Fraction(row["numerator"], row["denominator"])}
        assert [*facts, row["rate_day"]] == [None] * 4
        return row | {"outcome": {True: "due", False: "none"}[row["due"]]}

    return look_up
