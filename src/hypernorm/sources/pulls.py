"""A delivery that is pulled or handed in, not found as a local file."""

import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from hypernorm.contract.file_format import FileFormat
from hypernorm.environment import Secrets
from hypernorm.errors import UsageError
from hypernorm.findings import Finding
from hypernorm.sources.files import SourceError

PullFacts = Mapping[str, Any] | None
# A source has one cursor, under this name, or else one for each of its streams.
ONLY_STREAM = ""

_LONGEST_REASON = 1500
# These write URLs and headers into their logs.
_TALKATIVE = ("httpx", "httpcore.http11", "httpcore.http2", "httpcore.proxy")


@dataclass
class Pull:
    """One request to a source."""

    # The contract's folder, which paths are relative to.
    folder: Path
    # The cursor to ask from, by stream, as the source spells it.
    since: Mapping[str, str] = field(default_factory=dict)
    # What the ledger says about the pull before, and what it will say about this one.
    before: Mapping[str, Any] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)
    secrets: Secrets = field(default_factory=Secrets)

    def note(self, finding: Finding) -> None:
        if asdict(finding) not in (findings := self.facts.setdefault("findings", [])):
            findings.append(asdict(finding))

    def path(self, written: str) -> Path:
        return self.folder / Path(self.secrets.fill(written)).expanduser()

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Whatever a client library raises becomes a SourceError, with no secret in it."""

        def scrub(record: logging.LogRecord) -> bool:
            record.msg, record.args = self.secrets.scrub(record.getMessage()), None
            return True

        for name in _TALKATIVE:
            logging.getLogger(name).addFilter(scrub)
        try:
            yield
        except Exception as error:
            raise SourceError(self._reason(error)) from None
        finally:
            for name in _TALKATIVE:
                logging.getLogger(name).removeFilter(scrub)

    def _reason(self, error: Exception) -> str:
        is_ours = isinstance(error, SourceError | UsageError)
        text = " ".join(self.secrets.scrub(str(error)).split())
        named = text if is_ours else f"{type(error).__name__}: {text}".rstrip(": ")
        return named[:_LONGEST_REASON]


def kept_format(pull: PullFacts, declared: FileFormat) -> FileFormat:
    """Records that HyperNorm wrote down itself are not laid out as the vendor's files are."""
    kept_as = (pull or {}).get("kept_as")
    return FileFormat(type=kept_as) if kept_as else declared


def pull_findings(pull: PullFacts) -> list[Finding]:
    """What was noticed while pulling, and cannot be seen in the kept bytes."""
    return [Finding(**one) for one in (pull or {}).get("findings", ())]


def shown_url(url: str) -> str:
    """As the contract writes it, less the user, so that a new account gives no new names."""
    return re.sub(r"(?<=://)[^/]*@", "", url, count=1)
