"""The folder of ECB rates that were fetched or imported.

Each `ecb-<generation>-<random>.csv` has the layout of the ECB's history file and never changes.
A writer saves all that it has read as the next generation, and only then removes the files that
it read. Two racing writers leave two files, which readers merge, so no lock is needed.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hypernorm.errors import RatesError
from hypernorm.rates.ecb_files import NO_RATE, Publications, parse_ecb_file

_FILE_PATTERN = f"ecb-{'[0-9]' * 8}-*.csv"
_READ_ATTEMPTS = 100


@dataclass(frozen=True)
class SavedRates:
    folder: Path
    files: tuple[Path, ...]
    publications: Publications


def merged(layers: Iterable[Publications]) -> Publications:
    """A later layer's rate replaces an earlier one's. No rate is ever taken away."""
    result: Publications = {}
    for layer in layers:
        for day, rates in layer.items():
            result.setdefault(day, {}).update(rates)
    return result


def read_saved(folder: Path) -> SavedRates:
    next_step = "Remove this file, then run `hypernorm rates update`."
    for _ in range(_READ_ATTEMPTS):
        try:
            names = [file for file in folder.iterdir() if file.match(_FILE_PATTERN)]
            files = tuple(sorted(names))
            layers = [parse_ecb_file(file.read_bytes(), str(file), next_step) for file in files]
        except FileNotFoundError:
            if not folder.exists():
                return SavedRates(folder, (), {})
            # A writer replaced a file after it was listed.
        except OSError as error:
            raise _unusable(folder, "read", error) from None
        else:
            return SavedRates(folder, files, merged(layers))
    raise _unusable(folder, "read", "a file that it lists cannot be found")


def replace_saved(previous: SavedRates, publications: Publications) -> None:
    folder = previous.folder
    generation = int(previous.files[-1].name.split("-")[1]) + 1 if previous.files else 1
    file = folder / f"ecb-{generation:08}-{os.urandom(8).hex()}.csv"
    unfinished = file.with_suffix(".tmp")
    try:
        created = [path for path in (folder, *folder.parents) if not path.exists()]
        folder.mkdir(parents=True, exist_ok=True)
        with unfinished.open("xb") as stream:
            stream.write(_as_csv(publications))
            stream.flush()
            os.fsync(stream.fileno())
        unfinished.replace(file)
        for entry in (file, *created):
            _sync_folder(entry.parent)
    except OSError as error:
        _discard([unfinished])
        raise _unusable(folder, "saved", error) from None
    _discard(previous.files)


def _as_csv(publications: Publications) -> bytes:
    codes = sorted(set().union(*publications.values()))
    rows = [["Date", *codes]]
    for day, rates in sorted(publications.items(), reverse=True):
        rows.append([str(day), *(f"{rates[c]:f}" if c in rates else NO_RATE for c in codes)])
    return "".join(",".join(row) + ",\n" for row in rows).encode("ascii")


def _sync_folder(folder: Path) -> None:
    if os.name == "nt":  # Windows cannot open a folder.
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _discard(files: Iterable[Path]) -> None:
    for file in files:
        # A racing writer may have removed it, and one that stays does no harm.
        with suppress(OSError):
            file.unlink()


def _unusable(folder: Path, verb: str, cause: object) -> RatesError:
    return RatesError(
        f"{folder}: exchange rates cannot be {verb} here ({cause}). "
        "Check that it is a folder, its permissions and the free space."
    )
