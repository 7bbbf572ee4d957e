"""Prints results and errors."""

import json
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable
from dataclasses import is_dataclass
from typing import TextIO

from hypernorm.errors import ContractError, DeliveryError, HyperNormError
from hypernorm.report.terminal import printable


def show(arguments: Namespace, result: object, lines: Callable[[], Iterable[str]]) -> None:
    if arguments.json:
        print_json(result)
    else:
        print_lines(lines())


def print_json(result: object) -> None:
    print(json.dumps(result, default=lambda one: vars(one) if is_dataclass(one) else str(one)))


def print_lines(lines: Iterable[str], stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    text = "".join(printable(line) + "\n" for line in lines)
    encoding = stream.encoding or "utf-8"
    stream.write(text.encode(encoding, "backslashreplace").decode(encoding))


def show_error(error: HyperNormError, *, as_json: bool) -> None:
    faults = error.faults if isinstance(error, ContractError) else ()
    print_lines(map(str, faults or [error]), sys.stderr)
    if as_json:
        code = error.code if isinstance(error, DeliveryError) else None
        print_json({"error": str(error), "code": code, "faults": faults})
