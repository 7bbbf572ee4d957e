"""The JSON that a webhook gets."""

from collections.abc import Sequence
from dataclasses import asdict

from hypernorm.contract.model import Contract
from hypernorm.report.terminal import printable
from hypernorm.workflows.results import DeliveryReport

# Receivers refuse a large body, and then no message would ever get through.
_MOST_LISTED = 100
_LONGEST_LINE, _LONGEST_TEXT = 400, 3000
# Chat tools obey <!channel>, @everyone and backticks, and fetch links. U+200B is invisible.
_HARMLESS = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "`": "'", "@": "@\u200b"})


def message_of(contract: Contract, deliveries: Sequence[DeliveryReport]) -> dict[str, object]:
    held = sum(one.status == "held" for one in deliveries)
    counts = {"held": held, "failed": len(deliveries) - held}
    summary = ", ".join(f"{count:,} {status}" for status, count in counts.items() if count)
    listed = deliveries[:_MOST_LISTED]
    return {
        "text": f"HyperNorm, {_quoted(contract.name)}: {summary}.\n```\n{_details(listed)}\n```\n"
        f"Next: `hypernorm {'status' if held else 'run'}`",
        "contract": contract.name,
        "version": contract.version,
        **counts,
        "deliveries": [asdict(one) for one in listed],
    }


def _details(deliveries: Sequence[DeliveryReport]) -> str:
    lines = []
    for one in deliveries:
        lines.append(f"{one.status}: {one.connector} {one.source} {one.delivery or ''}".rstrip())
        lines += [
            f"  {finding.code}: {finding.message}" for finding in one.findings if finding.holds
        ]
    text = "\n".join(map(_quoted, lines))
    if len(text) <= _LONGEST_TEXT:
        return text
    return text[:_LONGEST_TEXT].rpartition("\n")[0] + "\n…"


def _quoted(line: str) -> str:
    line = printable(line)
    line = line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + "…"
    return line.translate(_HARMLESS).replace("://", ":\u200b//")
