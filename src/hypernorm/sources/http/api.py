"""Pulls all the pages of a JSON API, or none of them."""

import hashlib
import io
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from hypernorm.contract.file_format import FileFormat
from hypernorm.contract.source import HttpSource, Paging
from hypernorm.sources.cursor import as_number
from hypernorm.sources.files import SourceError
from hypernorm.sources.http.page import Page, read_page, signs_of_more
from hypernorm.sources.http.session import PassingError, RefusedError, Session, open_session
from hypernorm.sources.json_lines import json_lines
from hypernorm.sources.pulls import ONLY_STREAM, Pull

if TYPE_CHECKING:
    import httpx

_MOST_IDLE_PAGES = 100
# What some servers answer to a page past the last.
_PAST_THE_END = (404, 416)

# A cursor, a URL, an offset or a page number. None: the first page, which needs none.
Place = str | int | None


def api_records(source: HttpSource, file_format: FileFormat, pull: Pull) -> Iterator[bytes]:
    with pull.guarded(), open_session(source, pull) as session:
        for page in _Walk(session, source, file_format, pull).pages():
            yield session.credentials.without_echoes(page.lines)


def refuse_if_more(signs: dict[str, bool], paging: Paging | None) -> None:
    """For what would be the last page. Ending here in silence would lose the rest."""
    if (saying := [name for name, more in signs.items() if more]) and not (
        paging and paging.type == "none"
    ):
        advice = (
            "Correct `paging`."
            if paging
            else "Add `paging` to the source, or `paging: none` to take only this page."
        )
        raise SourceError(f'There are more pages, says "{saying[0]}" in the answer. {advice}')


def next_link(response: "httpx.Response") -> str | None:
    """A link may have several relations, in any case: RFC 8288, 3.3."""
    links = (link for rel, link in response.links.items() if "next" in (rel or "").lower().split())
    return next((link["url"] for link in links), None)


@dataclass(frozen=True)
class _Answer:
    page: Page
    digest: bytes
    signs: dict[str, bool]
    total: int | None
    # None: this is the last page.
    onward: Place


class _Walk:
    def __init__(
        self, session: Session, source: HttpSource, file_format: FileFormat, pull: Pull
    ) -> None:
        self._session = session
        self._declared = source.paging
        self._paging = source.paging or Paging(type="none")
        self._format = file_format
        self._since: dict[str, str | int] = {}
        if source.incremental and ONLY_STREAM in pull.since:
            self._since[source.incremental.param or ""] = as_number(pull.since[ONLY_STREAM])
        self._counts = self._paging.type in ("offset", "page")
        self._asked: set[Place] = set()
        self._digests: set[bytes] = set()
        self._records = self._longest = 0
        self._last: _Answer | None = None

    def pages(self) -> Iterator[Page]:
        paging, idle = self._paging, 0
        first = int(paging.type == "page") if paging.first is None else paging.first
        place: Place = first if self._counts else None
        for number in range(1, paging.max_pages + 1):
            self._asked.add(place)
            try:
                answer = self._session.retrying(partial(self._ask, place))
            except SourceError as error:
                raise SourceError(f"Page {number}: {error}" if number > 1 else str(error)) from None
            if answer is None:
                return
            self._last, idle = answer, idle + 1
            if answer.page.count and answer.digest not in self._digests:
                self._digests.add(answer.digest)
                self._records += answer.page.count
                self._longest, idle = max(self._longest, answer.page.count), 0
                yield answer.page
            if (place := answer.onward) is None:
                return
            if idle >= _MOST_IDLE_PAGES:
                raise SourceError(f"{idle} pages in a row brought nothing new, and more follow.")
        raise SourceError(f"There are over {paging.max_pages:,} pages. Raise `paging.max_pages`.")

    def _ask(self, place: Place) -> _Answer | None:
        """None: the page before was the last. A page that makes no sense is asked for again."""
        content = io.BytesIO()
        try:
            response = self._session.fetch(*self._request(place), content)
        except RefusedError as error:
            if error.status in _PAST_THE_END and self._counts and self._may_have_ended():
                return None
            raise
        answer = self._answer(place, response, content.getvalue())
        page, is_repeat = answer.page, answer.digest in self._digests
        if self._counts and is_repeat:
            # Some servers give their last page for any page past it.
            last = self._last
            if last and self._may_have_ended() and (last.signs or page.count < self._longest):
                return None
            raise PassingError(
                "The same records came again. Check `paging.param`, or name `paging.total`"
            )
        if answer.onward is not None and answer.onward in self._asked:
            raise PassingError("The pages go round in a loop. Check `paging`")
        if answer.onward is None:
            taken = self._records + page.count * (not is_repeat)
            if answer.total is not None and taken < answer.total:
                raise PassingError(f"The pages end after {taken:,} of {answer.total:,} records")
            if not self._counts:
                refuse_if_more(answer.signs, self._declared)
        return answer

    def _may_have_ended(self) -> bool:
        last = self._last
        return last is not None and not any(last.signs.values()) and last.total is None

    def _request(self, place: Place) -> tuple["httpx.URL", bytes | None]:
        paging, url = self._paging, self._session.url
        body, values = deepcopy(self._session.credentials.body), dict(self._since)
        is_linked = paging.type == "link" and place is not None
        if place is not None and not is_linked:
            values[paging.param or paging.type] = place
        for name, value in values.items():
            if not _put(body, name, value):
                url = url.copy_set_param(name, value)
        url = url.join(str(place)) if is_linked else url
        return url, None if body is None else json_lines([body]).rstrip()

    def _answer(self, place: Place, response: "httpx.Response", content: bytes) -> _Answer:
        paging, kind = self._paging, response.headers.get("Content-Type", "")
        is_lines = "ndjson" in kind or "jsonl" in kind or self._format.type == "jsonl"
        page = read_page(content, self._format, is_lines=is_lines and not self._format.records)
        link, total = next_link(response), self._total(page)
        signs = signs_of_more(page.document) | ({"Link": True} if link else {})
        is_flagged = any(page.at(path) is True for path in signs)
        is_denied = any(page.at(path) is False for path in signs) and not any(signs.values())
        onward: Place = None
        if self._counts:
            assert isinstance(place, int)
            step = 1 if paging.type == "page" else page.count
            if total is None:
                has_more = bool(page.count) or any(signs.values())
            else:
                has_more = self._records + page.count < total
            # An empty page is the last, even if the server always points onward.
            if has_more and (page.count or total or is_flagged):
                onward = place + step
                if not step:
                    raise PassingError("The page is empty, though more records are due")
        elif paging.type != "none":
            found = page.at(paging.next) if paging.next else link
            if isinstance(found, dict | list):
                raise SourceError(f'"{paging.next}" is not one value. Correct `paging.next`.')
            if found:
                onward = str(response.url.join(str(found))) if paging.type == "link" else found
            # A feed that can be followed for ever gives the same cursor when it has nothing.
            if found and onward == place and not page.count and not is_flagged:
                onward, signs = None, {}
        digest = hashlib.sha256(page.lines).digest()
        return _Answer(page, digest, signs, total, None if is_denied else onward)

    def _total(self, page: Page) -> int | None:
        if self._paging.total is None:
            return None
        found = str(page.at(self._paging.total))
        if found.isdecimal():
            return int(found)
        if self._last is None:
            raise SourceError(f'The answer has no count at "{self._paging.total}". Correct it.')
        return self._last.total


def _put(body: object, path: str, value: object) -> bool:
    """Sets a member that the body has already, and says whether it has."""
    if not isinstance(body, dict):
        return False
    if path in body:
        body[path] = value
        return True
    parent, _, rest = path.partition(".")
    return _put(body.get(parent), rest, value)
