"""Runs work on a few threads. Polars releases the GIL, so they use every core."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from threading import Semaphore
from typing import TypeVar

Result = TypeVar("Result")

# Polars spreads each call over all cores. A second thread fills the gaps between calls.
_THREADS = 2
# Shared by all connectors, since it is the running tasks that take the memory.
_TURNS = Semaphore(_THREADS)


def _in_turn(task: Callable[[], Result]) -> Result:
    with _TURNS:
        return task()


def in_order(tasks: Iterable[Callable[[], Result]]) -> Iterator[Result]:
    """Only as many tasks as there are threads run ahead, so memory stays flat."""
    tasks = iter(tasks)
    first = deque(islice(tasks, 2))
    if len(first) < 2:
        yield from (task() for task in first)
        return
    running: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        for task in chain((first.popleft() for _ in range(2)), tasks):
            running.append(pool.submit(_in_turn, task))
            if len(running) >= _THREADS:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
