"""Lists and fetches files in a bucket or on an SFTP server, through fsspec."""

import re
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

from hypernorm.contract.source import S3Source, SftpSource
from hypernorm.sources.files import (
    CopiedFile,
    SourceError,
    SourceFile,
    has_wildcards,
    without_unfinished,
)
from hypernorm.sources.pulls import Pull, shown_url

# SFTP tells times in whole seconds, so a file is watched for two. A longer wait is left to the
# next run.
_WATCH = 2.0
_ADDRESS = re.compile(r"([^/]*//[^/]*)/?(.*)", re.DOTALL)


@contextmanager
def open_remote(
    source: S3Source | SftpSource, pull: Pull, scratch: Path
) -> Iterator["RemoteFiles"]:
    closing = ExitStack()
    with pull.guarded():
        address = _ADDRESS.fullmatch(pull.secrets.fill_url(source.url))
        if address is None:
            raise SourceError(f"`url` must start with {source.type}://.")
        server, path = address.groups()
        if isinstance(source, S3Source):
            from hypernorm.sources.s3 import connect_s3

            bucket = server.partition("//")[2]
            files, root = connect_s3(source, pull), f"{bucket}/"
        else:
            from hypernorm.sources.sftp import connect_sftp

            files, root = connect_sftp(source, pull, server), "/"
            closing.callback(files.client.close)
    with closing:
        yield RemoteFiles(files, source, pull, root, path, scratch)


class RemoteFiles:
    def __init__(
        self,
        files: Any,
        source: S3Source | SftpSource,
        pull: Pull,
        root: str,
        path: str,
        scratch: Path,
    ) -> None:
        self._files = files
        self._pull = pull
        self._root = root
        self._path = root + path
        self._scratch = scratch
        # An object appears whole, or not at all.
        self._shows_whole_files = isinstance(source, S3Source)
        written = _ADDRESS.fullmatch(shown_url(source.url))
        self._prefix = f"{written[1] if written else source.url}/"
        self._listed_at = 0.0
        self.is_pattern = has_wildcards(path) or path.endswith("/")

    def find(self, store: str) -> list[SourceFile]:
        """A folder stands for the files in it."""
        with self._pull.guarded():
            try:
                found = self._listing()
            except FileNotFoundError:
                if self._files.exists(self._root):
                    return []
                raise SourceError(f"There is no bucket {self._root[:-1]}. Check `url`.") from None
            self._listed_at = time.time()
            own = f"{store.removeprefix('s3://').rstrip('/')}/"
            names = [name for name in found if not name.startswith(own)]
            names = without_unfinished(names, self._path)
            if self.is_pattern:
                names = [name for name in names if not name.rpartition("/")[2].startswith(".")]
            facts = {
                name: self._files.info(name) if found[name]["type"] == "link" else found[name]
                for name in names
            }
        return [self._file(name, one) for name, one in facts.items() if one["type"] == "file"]

    def fetch(self, file: SourceFile, quiet_for: timedelta) -> bool:
        """False if the file is still being written."""
        if not self._shows_whole_files and not self._waited_for_rest(file, quiet_for):
            return False
        path = self._root + file.name.removeprefix(self._prefix)
        with self._pull.guarded():
            self._files.get_file(path, str(file.path))
            return self._file(path, self._files.info(path)) == file

    def _listing(self) -> dict[str, Any]:
        if has_wildcards(self._path):
            return dict(self._files.glob(self._path, detail=True))
        if (facts := self._files.info(self._path))["type"] != "directory":
            return {self._path: facts}
        self.is_pattern = True
        return {one["name"]: one for one in self._files.ls(self._path, detail=True)}

    def _waited_for_rest(self, file: SourceFile, quiet_for: timedelta) -> bool:
        quiet = max(quiet_for.total_seconds(), _WATCH)
        age = self._listed_at - file.modified_ns / 1e9
        if age >= 0 and quiet - age > _WATCH:
            return False
        # If the server's clock is ahead of ours, only watching the file can tell.
        wait = quiet - age if age >= 0 else _WATCH
        time.sleep(max(self._listed_at + wait - time.time(), 0))
        return True

    def _file(self, path: str, facts: dict[str, Any]) -> CopiedFile:
        modified = facts.get("LastModified") or facts["mtime"]
        version = zlib.crc32(facts.get("ETag", "").strip('"').encode())
        stamp = (facts["size"], int(modified.timestamp()) * 10**9, version)
        return CopiedFile(self._prefix + path.removeprefix(self._root), self._scratch, stamp)
