"""The numbered receipts of one table version, on disk."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import MISSING, fields
from itertools import count
from pathlib import Path
from typing import Any

from hypernorm.errors import StoreError
from hypernorm.store import durable
from hypernorm.store.receipts import Receipt

# A bundle repeats this many receipts in one file, which is quicker to read than they are.
_BUNDLE = 100


class Journal:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def after(self, number: int) -> Iterator[Receipt]:
        while number % _BUNDLE == 0 and (bundle := self._read(self._bundle(number + 1))):
            yield from bundle
            number += _BUNDLE
        for following in count(number + 1):
            if found := self._read(self._receipt(following)):
                yield from found
            elif self._receipt(following + 1).exists() and not self._receipt(following).exists():
                raise _damaged(self._receipt(following), "is missing")
            else:
                return

    def append(self, receipt: Receipt) -> bool:
        """False if another run has taken that number."""
        if not durable.create(self._receipt(receipt.number), _encoded(receipt)):
            return False
        if receipt.number % _BUNDLE == 0:
            self._write_bundle(receipt.number)
        return True

    def rewrite(self, receipts: Iterable[Receipt]) -> None:
        """Only for taking expired values out of messages. No decision may change."""
        numbers = []
        for receipt in receipts:
            durable.write(self._receipt(receipt.number), _encoded(receipt))
            numbers.append(receipt.number)
        for bundle, number in {self._bundle(number): number for number in numbers}.items():
            if bundle.exists():
                self._write_bundle(number)

    def _write_bundle(self, number: int) -> None:
        first = number - (number - 1) % _BUNDLE
        lines = (self._receipt(one).read_bytes() for one in range(first, first + _BUNDLE))
        durable.write(self._bundle(number), b"".join(lines))

    def _receipt(self, number: int) -> Path:
        return self._folder / f"{number:010}.json"

    def _bundle(self, number: int) -> Path:
        return self._folder / f"bundle-{(number - 1) // _BUNDLE:08}.jsonl"

    def _read(self, path: Path) -> list[Receipt]:
        try:
            lines = path.read_bytes().rstrip(b"\n").split(b"\n")
            receipts = [Receipt.from_json(json.loads(line)) for line in lines]
        except FileNotFoundError:
            return []
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise _damaged(path, f"cannot be read ({error})") from None
        if path.suffix == ".jsonl" and len(receipts) != _BUNDLE:
            raise _damaged(path, "is incomplete")
        return receipts


def _damaged(path: Path, problem: str) -> StoreError:
    is_copy = path.suffix == ".jsonl"
    advice = "It only repeats other files: delete it." if is_copy else "Restore it from a backup."
    return StoreError(f"{path}: this receipt file {problem}. {advice}")


def _encoded(receipt: Receipt) -> bytes:
    return json.dumps(receipt, default=_without_defaults, separators=(",", ":")).encode() + b"\n"


def _without_defaults(record: Any) -> dict[str, Any]:
    values = vars(record)
    return {
        field.name: values[field.name]
        for field in fields(record)
        if field.default is MISSING or values[field.name] != field.default
    }
