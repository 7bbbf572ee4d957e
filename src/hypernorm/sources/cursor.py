"""The values of an incremental cursor: their order, and how a source is told one."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from decimal import Decimal
from zoneinfo import ZoneInfo

import polars as pl

from hypernorm.contract.durations import duration
from hypernorm.contract.source_checks import EPOCHS
from hypernorm.sources.files import SourceError

_ISO = (
    r"^(?<day>\d{4}-\d\d-\d\d)(?:[T ](?<clock>\d\d:\d\d)(?<seconds>:\d\d(?:\.\d{1,9})?)?"
    r" ?(?<offset>Z|[+-]\d\d(?::?\d\d)?)?)?$"
)
_WHOLE_SECONDS = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


@dataclass(frozen=True)
class Scale:
    """`zone` is that of the times that name none."""

    layout: str | None
    look_back: str | None
    zone: tzinfo

    def positions(self, values: pl.Series) -> pl.DataFrame:
        """`time`, in microseconds, and `number`. A value has one of them, or neither."""
        text = pl.col("text")
        number = text.cast(pl.Decimal(38, 9), strict=False)
        iso = text.str.extract_groups(_ISO)
        frame = values.cast(pl.String).str.strip_chars().to_frame("text")
        frame = frame.with_columns(iso.struct.unnest(), number=number)
        time, number = self._iso_time(), pl.col("number")
        if self.layout in EPOCHS:
            time = time.fill_null(_whole(number * EPOCHS[self.layout]))
        elif self.layout:
            time = time.fill_null(self._laid_out_time(text, self.layout))
        counts = pl.lit(None, pl.Int64) if self.layout else _whole(number)
        return frame.with_columns(time=time, number=counts).select("time", "number")

    def position(self, value: str) -> tuple[int | None, int | None]:
        time, number = self.positions(pl.Series([value])).row(0)
        return time, number

    def to_ask(self, cursor: str, *, looks_back: bool = True) -> str:
        """The cursor less the look-back, in the declared format, or else as it was written."""
        time, number = self.position(cursor)
        look_back = self.look_back if looks_back else None
        if time is None and number is None:
            raise SourceError(
                f'The cursor "{cursor}" is not a number, an ISO date or time, or in '
                "`incremental.format`. Correct `incremental.start`, or declare the format."
            )
        if look_back and look_back.isdecimal() != (time is None):
            raise SourceError(
                f'`look_back: {look_back}` does not suit the cursor "{cursor}". A time takes a '
                "length such as 2h, and an id a count. For an epoch time, add `format: epoch_s`."
            )
        if time is None:
            return str(Decimal(cursor) - int(look_back)) if look_back else cursor
        back = duration(look_back) if look_back else timedelta()
        if self.layout in EPOCHS:
            return str((time - back // _MICROSECOND) // EPOCHS[self.layout])
        if self.layout:
            zone = UTC if self.layout.endswith("Z") else self.zone
            return (_EPOCH + time * _MICROSECOND - back).astimezone(zone).strftime(self.layout)
        written = _WHOLE_SECONDS.match(cursor)
        assert written is not None
        moved = datetime.fromisoformat(written[0]) - back
        return moved.isoformat(written[0][10:11] or "T")[: written.end()] + cursor[written.end() :]

    def _iso_time(self) -> pl.Expr:
        clock = pl.col("clock").fill_null("00:00") + pl.col("seconds").fill_null(":00")
        wall = (pl.col("day") + " " + clock).str.to_datetime(
            "%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False
        )
        offset = pl.col("offset").replace("Z", "+00").str.replace(":", "").str.pad_end(5, "0")
        digits = offset.cast(pl.Int64)
        minutes = digits.sign() * (digits.abs() // 100 * 60 + digits.abs() % 100)
        return (wall.dt.epoch("us") - minutes * 60_000_000).fill_null(self._from_wall(wall))

    def _laid_out_time(self, text: pl.Expr, layout: str) -> pl.Expr:
        moment = text.str.to_datetime(layout.replace(".%f", "%.f"), time_unit="us", strict=False)
        is_placed = "%z" in layout or layout.endswith("Z")
        return moment.dt.epoch("us") if is_placed else self._from_wall(moment)

    def _from_wall(self, wall: pl.Expr) -> pl.Expr:
        if isinstance(self.zone, ZoneInfo):
            placed = wall.dt.replace_time_zone(
                self.zone.key, ambiguous="earliest", non_existent="null"
            )
            return placed.dt.epoch("us")
        return wall.dt.epoch("us") - (self.zone.utcoffset(None) or timedelta()) // _MICROSECOND


def _whole(number: pl.Expr) -> pl.Expr:
    return number.floor().cast(pl.Int64, strict=False)


def as_number(cursor: str) -> str | int:
    """For a query or a JSON body, in which an id must not be text."""
    return int(cursor) if re.fullmatch(r"0|-?[1-9][0-9]{0,18}", cursor) else cursor
