"""Takes in the new, whole lines of growing files.

A log is known by its bytes, not its name: each delivery records the hash of the log from its
start to that delivery's end. So a log is still followed after it is renamed or compressed.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from hypernorm.errors import DeliveryError
from hypernorm.read import header_size, whole_size
from hypernorm.sources.files import SourceError, SourceFile, prefix_hashes
from hypernorm.sources.logs import LogFile, find_logs, open_log
from hypernorm.store.receipts import Delivery
from hypernorm.workflows.feed import Feed
from hypernorm.workflows.intake import Arrival, Intake
from hypernorm.workflows.opening import wanted_by

_LONGEST_HEADER = 4 << 20


class LogIntake(Intake):
    def __init__(self, feed: Feed) -> None:
        super().__init__(feed)
        # Files that were published before the connector became a log count as its start.
        self._taken = {
            (one.size, one.sha256): one
            for one in feed.history.deliveries.values()
            if one.log_offset is not None or one.status == "published"
        }

    def arrivals(self, files: list[SourceFile]) -> Iterator[Arrival]:
        workspace, history = self.feed.workspace, self.feed.history
        known = {delivery.source for delivery in self._taken.values()}
        for log in find_logs(files, known, workspace.folder, workspace.store):
            seen = history.seen.get(log.file.name)
            last = history.deliveries.get(seen.delivery or "") if seen else None
            was_held_whole = last and last.log_offset is None and last.status != "published"
            if not was_held_whole and self.is_unchanged(log.file):
                continue
            try:
                yield from self._new_parts(log)
            except (SourceError, DeliveryError) as error:
                if not log.is_neighbour:
                    self.fail(log.file, error)

    def _new_parts(self, log: LogFile) -> Iterator[Arrival]:
        part, last, is_all = self._next_part(log, unfinished=False)
        if not is_all and log.is_rotated and self.is_at_rest(log.file):
            # Nothing will finish its last line now, so that line is put before a person.
            if part:
                yield Arrival(part)
            part, last, is_all = self._next_part(log, unfinished=True)
        if not is_all:
            self.feed.notes.append(f"{log.file.name}: its last line is unfinished, and waits.")
        yield Arrival(part, log.file if is_all else None, last.id if last else None)

    def _next_part(
        self, log: LogFile, *, unfinished: bool
    ) -> tuple[Delivery | None, Delivery | None, bool]:
        """The new delivery, the one before it, and whether the file has no more bytes."""
        plan = self.feed.converter(self.sequence + 1).plan
        reading = (log.log, wanted_by(plan), plan.format)
        with open_log(log.file) as stream, self._scratch() as scratch:
            hashes = prefix_hashes(stream, [0, *(size for size, _ in self._taken)])
            ends = (self._taken.get((size, one.hexdigest())) for size, one in hashes.items())
            last = max(filter(None, ends), key=lambda one: one.size, default=None)
            start = last.size if last else 0
            if start == max(hashes) or (log.is_neighbour and last is None):
                return None, last, True
            # Each delivery is kept with the log's header, so that it can be read alone.
            stream.seek(0)
            scratch.write_bytes(stream.read(min(start, _LONGEST_HEADER)))
            header = header_size(scratch, *reading) if start else 0
            stream.seek(start)
            everything = _append(stream, scratch, header)
            whole = everything if unfinished else whole_size(scratch, *reading)
            with scratch.open("r+b") as kept:
                kept.truncate(whole)
                if whole <= (header or (whole and header_size(scratch, *reading))):
                    return None, last, whole == everything
                kept.seek(header)
                while piece := kept.read(1 << 20):
                    hashes[start].update(piece)
            raw = self.keep(scratch, log.log, None)
        delivery = self.new_delivery(
            log.log,
            hashes[start].hexdigest(),
            size=start + whole - header,
            modified_ns=log.file.modified_ns,
            raw=raw,
            earlier=last.id if last else None,
            log_offset=start,
            unfinished=unfinished,
        )
        self._taken[delivery.size, delivery.sha256] = delivery
        return delivery, last, whole == everything

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        if not self.feed.connector.redact:
            with self.feed.dataset.evidence.incoming() as scratch:
                yield scratch
        else:
            # What is to be redacted never touches the store's disk.
            with tempfile.TemporaryDirectory() as folder:
                yield Path(folder) / "log"


def _append(stream: IO[bytes], path: Path, at: int) -> int:
    with path.open("r+b") as file:
        file.truncate(at)
        file.seek(at)
        return at + max(prefix_hashes(stream, copy=file))
