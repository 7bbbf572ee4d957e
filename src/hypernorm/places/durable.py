"""File operations that a crash cannot leave half done."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

UNFINISHED = ".unfinished-"


def unique_name() -> str:
    return os.urandom(12).hex()


def sync(path: Path) -> None:
    """Forces a file's bytes, or a folder's names, onto the disk."""
    if os.name == "nt" and path.is_dir():
        return
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        sync(folder.parent)


@contextmanager
def scratch_file(folder: Path) -> Iterator[Path]:
    """A path that nothing reads, and that is gone afterwards."""
    make_folder(folder)
    path = folder / f"{UNFINISHED}{unique_name()}"
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


def write(path: Path, content: bytes) -> None:
    with scratch_file(path.parent) as scratch:
        scratch.write_bytes(content)
        sync(scratch)
        scratch.replace(path)
    sync(path.parent)


def create(path: Path, content: bytes) -> bool:
    """Of all the processes that try to create one path, exactly one gets True."""
    with scratch_file(path.parent) as scratch:
        scratch.write_bytes(content)
        sync(scratch)
        try:
            os.link(scratch, path)
        except FileExistsError:
            return False
    sync(path.parent)
    return True
