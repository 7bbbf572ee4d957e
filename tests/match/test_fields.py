"""Evidence fields, identifiers, and the tables that come out."""

from datetime import date
from decimal import Decimal

import polars as pl
import pytest

from hypernorm.errors import UsageError
from hypernorm.match import match_entities


def test_evidence_tells_namesakes_apart(match):
    rows = [
        (vendor, "Corner Bakery", city) for vendor in "ab" for city in ("Boston", "Denver", "Tulsa")
    ]
    assert match(rows, ["city"]).shape == "abcabc"


def test_a_record_without_evidence_does_not_bridge_namesakes(match):
    found = match([("a", "Acme", "Oslo"), ("a", "Acme", "Lima"), ("b", "Acme", None)], ["city"])
    assert found.ids[0] != found.ids[1]
    assert ("Acme", "Acme", False) in found.doubts


def test_one_differing_field_is_a_doubt_and_two_are_a_refusal(match):
    ours = ("a", "Acme", "New York", "555 0100")
    found = match([ours, ("b", "Acme", "NYC", None)], ["city", "phone"])
    assert found.doubts == [("Acme", "Acme", True)]
    assert match([ours, ("b", "Acme", "Lima", "444 9876")], ["city", "phone"]).shape == "ab"


def test_agreeing_fields_carry_a_weak_name(match):
    rows = [
        ("a", "IBM", "Armonk", "+1 (914) 555-0100"),
        ("b", "International Business Machines", "ARMONK", "914.555.0100"),
    ]
    assert match(rows, ["city", "phone"]).shape == "aa"


def test_a_shared_address_does_not_join_strangers(match):
    rows = [(v, name, "1 Main St", "555 0100") for v, name in (("a", "Hooli"), ("b", "Vandelay"))]
    assert match(rows, ["street", "phone"]).shape == "ab"


def test_a_field_that_varies_by_row_splits_nothing(match):
    rows = [("a", name, f"order {n}") for name in ("Acme", "Hooli") for n in range(50)]
    assert match(rows, ["note"]).shape == "a" * 50 + "b" * 50


def test_typed_evidence(match):
    rows = [
        ("a", "Acme", Decimal("10.50"), date(1990, 1, 1), 150),
        ("a", "Acme", Decimal("99.00"), date(1990, 1, 1), 150),
        ("b", "Acme Inc", Decimal("7.25"), date(1990, 1, 1), 150),
    ]
    assert match(rows, ["revenue", "founded", "postcode"]).shape == "aaa"


def test_a_shared_identifier_links_any_names(match):
    rows = [("a", "Facebook", "US 12-345"), ("b", "Meta", "us12345"), ("c", None, "US12345")]
    found = match(rows, identifiers=["vat"])
    assert found.shape == "aaa"
    assert set(found.result.entities["linked_by"]) == {"identifier"}


def test_different_identifiers_keep_namesakes_apart(match):
    found = match([("a", "Acme", "1"), ("b", "Acme", "2")], identifiers=["vat"])
    assert (found.shape, found.doubts) == ("ab", [])


def test_a_namesake_of_two_identified_records_joins_neither(match):
    found = match([("a", "Acme", "1"), ("a", "Acme", "2"), ("b", "Acme", None)], identifiers=["v"])
    assert (found.shape, found.doubts) == ("abc", [("Acme", "Acme", False)] * 2)


def test_identifiers_hold_through_chains(match):
    rows = [("a", "One", "V1", None), ("b", "Two", "V1", "L1"), ("c", "Three", "V2", "L1")]
    found = match(rows, identifiers=["vat", "lei"])
    assert (found.shape, found.doubts) == ("aab", [("Three", "Two", False)])


@pytest.mark.parametrize("nothing", ["N/A", "-", "000000", "unknown"])
def test_a_placeholder_is_no_identifier(match, nothing):
    assert match([("a", "Acme", nothing), ("b", "Hooli", nothing)], [], ["vat"]).shape == "ab"


def test_each_row_has_its_entity_its_name_and_its_link(match):
    rows = [
        ("a", "KESTREL MARINE"),
        ("a", None),
        ("b", "Kestrel Marine AB"),
        ("c", "Kestrl Marine"),
    ]
    found = match([*rows, ("c", "Hooli"), ("c", " ")]).result
    assert found.entities.select("_row", "entity_name", "linked_by").rows() == [
        (1, "Kestrel Marine AB", "name"),
        (2, None, None),
        (3, "Kestrel Marine AB", "name"),
        (4, "Kestrel Marine AB", "similarity"),
        (5, "Hooli", None),
        (6, None, None),
    ]
    assert found.entities["entity_id"].is_null().arg_true().to_list() == [1, 5]
    assert found.entities["linked_to"][0] == "Kestrel Marine AB"
    assert found.threshold <= found.entities["score"][3] < 1


@pytest.mark.parametrize("rows", [[], [("a", None, None, None)], [("a", None, "Oslo", "1")]])
def test_no_names_at_all(match, rows):
    found = match(rows, ["city"], ["vat"]).result
    assert (found.entities.height, found.review.height) == (len(rows), 0)


def test_a_missing_column_is_named():
    rows = pl.DataFrame({"_connector": "a", "_delivery": "d", "_row": 1, "name": "Acme"})
    with pytest.raises(UsageError, match=r'no column "nmae". Did you mean "name"'):
        match_entities(rows, name="nmae")
