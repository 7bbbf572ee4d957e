"""Adds ECB rates to the saved ones, from the network or from a file."""

import os
from dataclasses import dataclass
from datetime import UTC, date, datetime
from itertools import pairwise
from pathlib import Path

from hypernorm.errors import RatesError
from hypernorm.rates.ecb_calendar import FIRST_PUBLICATION, LONGEST_GAP_DAYS, working_days_between
from hypernorm.rates.ecb_files import MAX_FILE_BYTES, Publications, parse_ecb_file
from hypernorm.rates.ecb_history import EcbHistory
from hypernorm.rates.saved import merged, replace_saved

ECB_URL = "https://www.ecb.europa.eu/stats/eurofxref/"


@dataclass(frozen=True)
class RatesUpdate:
    days_added: int
    last_day: date


def update(folder: Path | str, url: str | None = None) -> RatesUpdate:
    """Fetches the ECB's newest rates into `folder`. On any fault, nothing there changes.

    The files are looked for under `url`, else under HYPERNORM_ECB_URL, else at the ECB.
    """
    from hypernorm.rates.download import TRY_AGAIN, download

    base = (url or os.environ.get("HYPERNORM_ECB_URL") or ECB_URL).rstrip("/")

    def fetch(name: str) -> Publications:
        return _trusted(download(f"{base}/{name}"), f"{base}/{name}", TRY_AGAIN)

    history = EcbHistory(folder)
    fetched = fetch("eurofxref-hist-90d.xml")
    if min(history.missing_days()) < min(fetched):
        fetched = merged([fetch("eurofxref-hist.zip"), fetched])
    return _save(history, fetched)


def import_file(folder: Path | str, file: Path) -> RatesUpdate:
    """As `update`, from any of the ECB's CSV, zip or XML files."""
    next_step = "Import one of the ECB's files, such as eurofxref-hist.zip, just as it came."
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise RatesError(f"{file}: cannot be read ({error.strerror}). {next_step}") from None
    return _save(EcbHistory(folder), _trusted(content, str(file), next_step))


def _trusted(content: bytes, origin: str, next_step: str) -> Publications:
    """The file's rates, and the working days that it shows the ECB to have skipped."""
    publications = parse_ecb_file(content, origin, next_step)
    days = sorted(day for day, rates in publications.items() if rates)
    if not days:
        raise RatesError(f"{origin}: the file holds no rates. {next_step}")
    if days[0] < FIRST_PUBLICATION:
        raise RatesError(f"{origin}: {days[0]} is before the ECB's first rates. {next_step}")
    if days[-1] > datetime.now(UTC).date():
        raise RatesError(
            f"{origin}: {days[-1]} is in the future. Check this machine's clock. {next_step}"
        )
    # A short gap within one file is the ECB's own, and would otherwise stay due for ever.
    # A longer one than it has ever left means that the file is an excerpt.
    skipped: Publications = {
        day: {}
        for before, after in pairwise(days)
        if (after - before).days <= LONGEST_GAP_DAYS
        for day in working_days_between(before, after)
    }
    return skipped | {day: publications[day] for day in days}


def _save(history: EcbHistory, incoming: Publications) -> RatesUpdate:
    saved = history.saved.publications
    combined = merged([saved, incoming])
    bundled = history.bundled.publications(combined)
    to_keep: Publications = {}
    for day, rates in combined.items():
        differing = dict(rates.items() - bundled.get(day, {}).items())
        if differing or day > history.bundled.last_day:
            to_keep[day] = differing
    if to_keep != saved:
        replace_saved(history.saved, to_keep)
    added = [
        day for day, rates in incoming.items() if rates and not (day in bundled or saved.get(day))
    ]
    return RatesUpdate(len(added), max([history.last_day, *added]))
