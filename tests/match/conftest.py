import polars as pl
import pytest

from hypernorm.match import match_entities


class Matched:
    """A matching of (connector, name, further values) rows, read by row position."""

    def __init__(self, listed, evidence=(), identifiers=(), other=(), **options):
        columns = ["_connector", "name", *evidence, *identifiers, *other]
        rows = pl.DataFrame(listed, schema=columns, orient="row", infer_schema_length=None)
        rows = rows.with_columns(_delivery=pl.lit("d"), _row=pl.int_range(1, pl.len() + 1))
        self.result = match_entities(
            rows, name="name", evidence=evidence, identifiers=identifiers, **options
        )
        self.ids = self.result.entities["entity_id"].to_list()
        self.memory = self.result.memory
        self.changes = self.result.changes.rows()

    @property
    def shape(self):
        """The entities as letters in order of appearance: "aab" joins the first two rows."""
        order = list(dict.fromkeys(self.ids))
        return "".join(chr(ord("a") + order.index(one)) for one in self.ids)

    @property
    def doubts(self):
        review = self.result.review.select("left_name", "right_name", "linked")
        return [(*sorted(names, key=str), linked) for *names, linked in review.rows()]


@pytest.fixture(scope="session")
def match():
    return Matched
