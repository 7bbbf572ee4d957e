"""Publishes the quarantined rows whose exchange rate has become known."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from hypernorm.findings import Finding
from hypernorm.monitor.gates import waiting_finding
from hypernorm.monitor.tally import Tally, add_rows, lacks_only_a_rate
from hypernorm.normalize import Exchange, Spelling
from hypernorm.phrases import counted
from hypernorm.store.dataset import now
from hypernorm.store.draft import ROW_ID, Draft
from hypernorm.store.receipts import Delivery, Event
from hypernorm.tables import key_text
from hypernorm.workflows import upserts
from hypernorm.workflows.conversion import convert_one
from hypernorm.workflows.feed import Feed
from hypernorm.workflows.judging import decided
from hypernorm.workflows.results import DeliveryReport


def with_new_rates(feed: Feed, deliveries: Sequence[Delivery]) -> list[Delivery]:
    """Those that lacked a rate which is known now. This fetches rates that are due."""
    lacking = [one for one in deliveries if one.rows_without_rate and not one.expired]
    if not lacking:
        return []
    pinned = feed.dataset.evidence.rates(sorted({one.rates[-1] for one in lacking if one.rates}))
    known = Exchange(feed.rates).are_known(pinned.filter(pl.col("numerator").is_null()))
    mended = set(known["pin"])
    return [one for one in lacking if one.rates and one.rates[-1] in mended]


def release_waiting_rows(feed: Feed) -> None:
    for delivery in with_new_rates(feed, feed.history.with_status("published")):
        with feed.dataset.draft(feed.history) as draft:
            freed = _release(feed, draft, delivery)
        if freed.rows_accepted:
            rows = counted(freed.rows_accepted, "row")
            finding = Finding("rates_arrived", f"{rows} left quarantine, as their rates are known.")
            report = replace(
                DeliveryReport.of(delivery, is_new=True),
                rows_read=freed.rows_accepted + freed.rows_quarantined,
                rows_accepted=freed.rows_accepted,
                rows_quarantined=freed.rows_quarantined,
                rows_waiting=freed.rows_waiting,
                findings=(finding,),
            )
            feed.report(report)


class _OnlyRows:
    """A sink that passes on some of a delivery's rows, and counts those."""

    def __init__(self, draft: Draft, delivery: str, rows: pl.Series) -> None:
        self._draft = draft
        self._delivery = delivery
        self._chosen = pl.col("_row").is_in(rows.implode())
        self.tally = Tally()

    def stage(self, accepted: pl.DataFrame, quarantined: pl.DataFrame) -> None:
        rows = accepted.filter(self._chosen), quarantined.filter(self._chosen)
        add_rows({self._delivery: self.tally}, *rows)
        self._draft.stage(*rows)

    def unstage(self) -> None:
        self._draft.unstage()
        self.tally = Tally()


def _release(feed: Feed, draft: Draft, delivery: Delivery) -> Tally:
    """The rows are converted by the plan that their delivery had, not by today's."""
    converter, exchange = feed.stored_converter(delivery), Exchange(feed.rates)
    connector = converter.plan.connector
    rows = draft.scan("quarantine", [delivery.id]).filter(lacks_only_a_rate())
    if connector.record_key and connector.mode in (None, "append"):
        # The vendor may have sent such a record again, in a currency that had a rate.
        key = key_text([pl.col(name) for name in connector.record_key])
        others = draft.scan("canonical").filter(pl.col("_delivery") != delivery.id)
        rows = rows.join(others.select(record_key=key), "record_key", "anti")
    chosen = rows.select(*ROW_ID, "waiting").collect()
    sink = _OnlyRows(draft, delivery.id, chosen["_row"])
    opened = feed.open(delivery, converter, Spelling(**delivery.spelling))
    convert_one(opened, sink, exchange, feed.progress)
    freed = sink.tally
    assert freed.rows_accepted + freed.rows_quarantined == chosen.height, "rows were lost"
    draft.move_rows(chosen, "quarantine", None)
    draft.publish_staged()

    waiting = delivery.rows_waiting - int(chosen["waiting"].sum()) + freed.rows_waiting
    findings = [one for one in delivery.findings if one.code != "waiting_for_rates"]
    delivery = replace(
        delivery,
        rows_accepted=delivery.rows_accepted + freed.rows_accepted,
        rows_quarantined=delivery.rows_quarantined - freed.rows_accepted,
        rows_without_rate=delivery.rows_without_rate - chosen.height + freed.rows_without_rate,
        rows_waiting=waiting,
        rates=(*delivery.rates, feed.dataset.evidence.save_rates(exchange.pinned())),
        findings=(*findings, *([waiting_finding(waiting)] if waiting else [])),
    )
    event = Event(now(), f"published {counted(freed.rows_accepted, 'row')} with later rates")
    draft.record(decided(delivery, event, "published") if freed.rows_accepted else delivery)
    if delivery.replaced_by:
        draft.move_deliveries([delivery.id], "canonical", "replaced")
    elif upserting := [one for one in (feed.connector, connector) if one.mode == "upsert"]:
        keys = upserts.keys_of(draft, upserting[0], [delivery.id])
        upserts.keep_newest(draft, upserting[0], keys)
    return freed
