import itertools
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hypernorm.similarity.assignment import best_pairing
from hypernorm.similarity.columns import ColumnView, match_columns

CITIES = ["Oslo", "Lima", "Pune", "Graz", "Cork", "Nice", "Bern", "Kobe", "Faro", "Linz"]


def pairs(sources, targets):
    views = [
        [one if isinstance(one, ColumnView) else ColumnView(one) for one in side]
        for side in (sources, targets)
    ]
    return {match.source: match.target for match in match_columns(*views)}


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("Country/Region", "country_region"),
        ("qtyShipped", "shipped_quantity"),
        ("CUSTNAME", "customer_name"),
        ("dob", "date_of_birth"),
        ("Gewicht", "weight"),
        ("vendor", "supplier"),
        ("adress", "address"),
        ("created_at", "date_created"),
    ],
)
def test_a_name_is_found_among_others(source, target):
    assert pairs([source], ["colour", target, "order_name", "tax_code"]) == {source: target}


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("temp_min", "temp_max_forecast"),
        ("phone_1", "phone_2_extension"),
        ("count", "country"),
        ("city_code", "tax_code"),
        ("column_1", "field_1"),
        ("colour", "price"),
    ],
)
def test_what_does_not_fit_is_left_out(source, target):
    assert pairs([source], [target]) == {}


def test_siblings_keep_their_numbers():
    found = pairs(["addr2", "addr1"], ["address_line_1", "address_line_2"])
    assert found == {"addr1": "address_line_1", "addr2": "address_line_2"}


def test_descriptions_and_aliases_count():
    targets = [
        ColumnView("gwp", description="global warming potential"),
        ColumnView("f7", aliases=("invoiceTotal",)),
    ]
    found = pairs(["invoice_total", "Global warming potential"], targets)
    assert found == {"invoice_total": "f7", "Global warming potential": "gwp"}


def test_values_match_columns_whose_names_say_nothing():
    chance = random.Random(1)

    def table(*names):
        return [
            ColumnView(names[0], chance.choices(CITIES, k=200)),
            ColumnView(names[1], [f"{chance.gauss(20, 4):.1f}" for _ in range(200)]),
            ColumnView(names[2], [f"{chance.gauss(9000, 900):.0f}" for _ in range(200)]),
        ]

    found = pairs(table("col_9", "col_4", "col_1")[::-1], table("town", "heat", "sales"))
    assert found == {"col_9": "town", "col_4": "heat", "col_1": "sales"}


def test_two_flags_are_not_alike_for_being_flags():
    flags = ["Y", "N"] * 50
    assert pairs([ColumnView("deleted", flags)], [ColumnView("insured", flags)]) == {}


def test_evidence_names_what_was_seen():
    (match,) = match_columns([ColumnView("qty", CITIES)], [ColumnView("quantity", CITIES[:6])])
    assert "qty ~ quantity" in match.evidence
    assert "6 of 10 distinct values" in match.evidence


views = st.builds(ColumnView, st.text(max_size=12), st.lists(st.text(max_size=6), max_size=4))
tables = st.lists(views, max_size=5, unique_by=lambda view: view.name)


@given(tables, tables)
def test_any_tables_are_matched_one_to_one(sources, targets):
    matches = match_columns(sources, targets)
    assert len({one.source for one in matches}) == len({one.target for one in matches})
    assert len({one.source for one in matches}) == len(matches)
    assert all(0 < one.score <= 1 and one.evidence for one in matches)


positions = st.integers(0, 4)


@given(st.dictionaries(st.tuples(positions, positions), st.integers(1, 9)))
def test_the_pairing_is_as_good_as_brute_force(gains):
    orders = itertools.permutations(range(5))
    best = max(sum(gains.get(pair, 0) for pair in enumerate(order)) for order in orders)
    assert sum(gains[pair] for pair in best_pairing(gains)) == best


def test_the_only_columns_of_a_well_known_form_are_matched():
    source = ColumnView("contact", ["ann@example.org", "bo@example.org"])
    targets = [ColumnView("login", ["x1@firm.test"]), ColumnView("town", CITIES)]
    assert pairs([source], targets) == {"contact": "login"}


def test_small_numbers_are_not_alike_for_being_shared():
    days = [str(day) for day in range(1, 32)] * 5
    assert pairs([ColumnView("day", days)], [ColumnView("frost", days[:25] + ["40"] * 9)]) == {}
