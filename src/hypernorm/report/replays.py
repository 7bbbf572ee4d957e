"""A replay, as lines of text."""

from collections.abc import Iterator

from hypernorm.phrases import counted
from hypernorm.workflows.comparing import FieldShift, Spread
from hypernorm.workflows.replay import ReplayReport


def replay_lines(report: ReplayReport) -> Iterator[str]:
    for one in (one for one in report.connectors if one.deliveries):
        changes = one.changes
        yield (
            f"{one.connector}: {counted(one.deliveries, 'delivery', 'deliveries')}, "
            f"{counted(changes.rows_changed, 'row')} changed, {changes.rows_freed:,} freed from "
            f"quarantine, {changes.rows_newly_quarantined:,} newly quarantined"
        )
        for shift in changes.fields:
            yield from _shift_lines(shift)
        for objection in one.objections:
            yield f"  {objection.source}: {objection.finding.code}: {objection.finding.message}"
    yield from (f"Note: {note}" for note in report.notes)
    yield _outcome(report)


def _shift_lines(shift: FieldShift) -> Iterator[str]:
    old, new = (text or "null" for text in shift.example)
    yield f"  {shift.field}: {counted(shift.rows_changed, 'value')}, such as {old} to {new}"
    for when, spread in (("before", shift.before), ("after ", shift.after)):
        if spread and spread.median is not None:
            yield f"    {when} {_spread(spread)}"


def _spread(one: Spread) -> str:
    return (
        f"median {one.median:.6g}, mean {one.mean:.6g}, from {one.lowest:.6g} to {one.highest:.6g}"
    )


def _outcome(report: ReplayReport) -> str:
    if not report.ok:
        is_final = any(one.is_final for result in report.connectors for one in result.objections)
        way_out = "withdraw the delivery" if is_final else "use --apply --force"
        stopped = "Nothing was changed: these findings would hold a delivery."
        return f"{stopped} Mend the contract, or {way_out}."
    if report.applied and report.from_version:
        return (
            f"Version {report.version} is filled and current. Version {report.from_version} stays."
        )
    if report.applied:
        return (
            "The replay is undone."
            if report.action == "undo"
            else "Applied. To go back: hypernorm replay --undo"
        )
    if report.from_version or any(one.deliveries for one in report.connectors):
        return "This is a preview. To swap these rows in: hypernorm replay --apply"
    return "No published delivery needs replaying: 0 rows changed."
