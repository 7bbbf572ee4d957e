"""Fetches the one file at a URL."""

import hashlib
import json
import mmap
from contextlib import suppress
from pathlib import Path

from hypernorm.contract.source import HttpSource
from hypernorm.sources.http.api import next_link, refuse_if_more
from hypernorm.sources.http.page import signs_of_more
from hypernorm.sources.http.session import open_session
from hypernorm.sources.json_lines import json_lines
from hypernorm.sources.pulls import Pull

# A larger document is no page of many.
_LARGEST_PAGE = 8 << 20
_NOT_MODIFIED = 304


def download(source: HttpSource, pull: Pull, to: Path) -> bool:
    """False if the server says that the file is as the pull before found it."""
    with pull.guarded(), open_session(source, pull) as session:
        credentials, etag = session.credentials, pull.before.get("etag")
        body = None if credentials.body is None else json_lines([credentials.body]).rstrip()
        # A tag stands for one address, whose parameters and variables may have changed since.
        address = hashlib.sha256(str(session.url).encode()).hexdigest()[:8]
        is_known = etag and body is None and pull.before.get("address") == address
        with to.open("w+b") as file:
            asked = {"If-None-Match": str(etag)} if is_known else None
            response = session.retrying(session.fetch, session.url, body, file, asked)
        if response.status_code == _NOT_MODIFIED:
            return False
        signs = {"Link": bool(next_link(response))}
        if (size := to.stat().st_size) <= _LARGEST_PAGE:
            with suppress(ValueError):
                signs |= signs_of_more(json.loads(to.read_bytes()))
        refuse_if_more(signs, source.paging)
        if etag := response.headers.get("ETag"):
            pull.facts |= {"etag": pull.secrets.scrub(etag), "address": address}
        if size:
            with (
                to.open("rb") as kept,
                mmap.mmap(kept.fileno(), 0, access=mmap.ACCESS_READ) as content,
            ):
                has_echo = credentials.echoed_in(content)
            if has_echo:
                to.write_bytes(credentials.without_echoes(to.read_bytes()))
    return True
