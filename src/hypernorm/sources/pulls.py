"""What the ledger says about a delivery that was pulled or handed in, not found as a file."""

from collections.abc import Mapping
from typing import Any

from hypernorm.contract.file_format import FileFormat
from hypernorm.findings import Finding

PullFacts = Mapping[str, Any] | None


def kept_format(pull: PullFacts, declared: FileFormat) -> FileFormat:
    """Records that HyperNorm wrote down itself are not laid out as the vendor's files are."""
    kept_as = (pull or {}).get("kept_as")
    return FileFormat(type=kept_as) if kept_as else declared


def pull_findings(pull: PullFacts) -> list[Finding]:
    """What was noticed while pulling, and cannot be seen in the kept bytes."""
    return [Finding(**one) for one in (pull or {}).get("findings", ())]
