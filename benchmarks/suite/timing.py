"""Times whole processes, and makes rows of the results."""

import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

STOPWATCH = Path(__file__).with_name("stopwatch.py")


class WrongResultError(Exception):
    """A command did not do the work that it was timed for."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"

    @classmethod
    def of(cls, repeats: Sequence[Self]) -> Self:
        seconds = statistics.median(one.seconds for one in repeats)
        return cls(seconds, max(one.megabytes for one in repeats))


@dataclass(frozen=True)
class Call:
    """The cost of one call within a process."""

    seconds: float

    def __str__(self) -> str:
        return f"{self.seconds * 1000:,.2f} ms"


@dataclass(frozen=True)
class Row:
    case: str
    command: Cost | None = None
    python: Cost | Call | None = None
    ratio: str = ""
    target: str = ""
    is_met: bool = True

    def needing(self, target: str, is_met: bool) -> Self:
        targets = ", ".join(filter(None, (self.target, target)))
        return replace(self, target=targets, is_met=self.is_met and is_met)

    def under(self, seconds: float | None) -> Self:
        if seconds is None:
            return self
        return self.needing(f"under {seconds:g} s", self.command.seconds < seconds)

    def grown_from(self, tenth: Cost) -> Self:
        time = self.command.seconds / tenth.seconds
        memory = self.command.megabytes / tenth.megabytes
        ratio = f"{time:.1f}× the time and {memory:.1f}× the memory of a tenth"
        return replace(self, ratio=ratio).needing("at most 11× the time", time <= 11)


@dataclass(frozen=True)
class Bench:
    scale: float
    repeats: int
    by_cpu: bool

    def scaled(self, count: int) -> int:
        return max(round(count * self.scale), 10)

    def time(self, folder: Path, *arguments: str | Path, status: int = 0) -> Cost:
        """One run of Python with these arguments. Any other exit status raises."""
        call = [sys.executable, "-S", STOPWATCH, sys.executable, *arguments]
        done = subprocess.run(call, cwd=folder, capture_output=True, text=True, check=True)
        ended, wall, cpu, peak = map(float, done.stdout.split())
        if ended != status:
            raise WrongResultError(
                f"{arguments} ended with {ended:.0f}, not {status}.\n{done.stderr}"
            )
        return Cost(cpu if self.by_cpu else wall, peak / 2**20)

    def command(self, folder: Path, words: str, status: int = 0) -> Cost:
        return self.time(folder, "-m", "hypernorm", *shlex.split(words), status=status)

    def python(self, folder: Path, code: str) -> Cost:
        return self.time(folder, "-c", f"from hypernorm import {_imported(code)}; {code}")

    def first_run(self, folder: Path) -> Cost:
        shutil.rmtree(folder / ".hypernorm", ignore_errors=True)
        return self.command(folder, "run")

    def first_runs(self, case: str, folder: Path) -> Row:
        """`run` and its Python twin, each from an empty store."""
        twin = self.python(folder, "assert Project(store='twin').run().ok")
        shutil.rmtree(folder / "twin")
        return Row(case, Cost.of([self.first_run(folder) for _ in range(self.repeats)]), twin)


def _imported(code: str) -> str:
    """Only what the code uses, since each name loads its own libraries."""
    return ", ".join(name for name in ("Project", "infer", "init", "json_schema") if name in code)


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="hypernorm-bench-") as folder:
        yield Path(folder)
