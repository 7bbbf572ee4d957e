"""Which names are one entity. The pairs are model-labelled."""

import itertools
import random

import pytest

BYSTANDERS = [("a", "Umbrella Ltd"), ("b", "Umbrella"), ("a", "Hooli"), ("b", "Vandelay Imports")]


@pytest.mark.parametrize("vendor", ["a", "b"])
@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Acme Corp.", "ACME Corporation"),
        ("Société Générale S.A.", "Societe Generale"),
        ("SociÃ©tÃ© GÃ©nÃ©rale", "Société Générale"),
        ("Müller GmbH & Co. KG", "Mueller"),
        ("Johnson & Johnson", "Johnson and Johnson, Inc."),
        ("J.P. Morgan Chase", "JPMorgan Chase & Co."),
        ("The Boeing Company", "Boeing"),
        ("ПАО Газпром", "Газпром"),
        ("株式会社日立製作所", "日立製作所"),
        ("Acme Industries", "Acme Industires"),
        ("Microsoft", "Microsft"),
        ("Stark Mfg", "Stark Manufacturing"),
        ("Smith, John", "John Smith"),
        ("Plant II", "Plant 02"),
        ("???", "???"),
    ],
)
def test_spellings_of_one_name_are_linked(match, one, other, vendor):
    assert match([("a", one), (vendor, other), *BYSTANDERS]).shape == "aabbcd"


@pytest.mark.parametrize("vendor", ["a", "b"])
@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Plant 1", "Plant 2"),
        ("Riverside Chemical Works Plant 1", "Riverside Chemical Works Plant 11"),
        ("Plant 1 2", "Plant 12"),
        ("Riverside Chemical Works A", "Riverside Chemical Works B"),
        ("Harbourview Growth Fund II", "Harbourview Growth Fund III"),
        ("Harbourview Clinic North", "Harbourview Clinic South"),
        ("Delta Air Lines", "Delta Dental"),
        ("General Motors", "General Electric"),
        ("First National Bank", "First National Insurance"),
        ("Johnson & Johnson", "Johnson Controls International"),
        ("Deutsche Bank", "Deutsche Bahn"),
        ("Acme Foods Ltd", "Apex Foods Ltd"),
        ("Initech", "Initrode"),
        ("Limited", "Company"),
        ("???", "!!!"),
    ],
)
def test_other_companies_stay_apart(match, one, other, vendor):
    assert match([("a", one), (vendor, other), *BYSTANDERS]).shape == "abccde"


def test_a_name_without_a_number_does_not_bridge_two_numbers(match):
    names = ["Riverside Works Plant 1", "Riverside Works Plant", "Riverside Works Plant 2"]
    ids = match(list(zip("abc", names, strict=True))).ids
    assert ids[0] != ids[2]


def test_a_chain_of_likenesses_does_not_join_its_ends(match):
    names = ["Kestrel Marine", "Kestrel Marine Osprey Freight", "Osprey Freight"]
    assert match(list(zip("ab", names[:2], strict=True))).shape == "aa"
    ids = match(list(zip("abc", names, strict=True))).ids
    assert ids[0] != ids[2]


def test_a_swapped_word_is_no_link_in_a_short_list(match):
    names = [f"{one} {other}" for one in ("Amber", "Birch", "Dune") for other in ["Bay", "Hill"]]
    names += ["Kelp", "Lotus", "Heron", "Indigo", "Fjord", "Cobalt", "Ember", "Granite", "Juniper"]
    pairs = [(vendor, name + end) for name in names for vendor, end in (("a", ""), ("b", " Group"))]
    banks = [("a", "First National Bank of Ohio"), ("b", "First National Bank of Iowa")]
    assert match([*banks, *pairs]).shape.startswith("abcc")


def test_two_names_of_one_vendor_that_each_have_a_partner_stay_two(match):
    group, marine = "Kestrel Osprey", "Kestrel Osprey Marine"
    assert match([("a", group), ("b", group), ("a", marine), ("c", marine)]).shape == "aabb"


@pytest.mark.parametrize("name", ["N/A", "unknown", "-"])
def test_a_word_for_no_name_is_no_entity(match, name):
    assert match([("a", name), ("b", name), *BYSTANDERS]).ids[:2] == [None, None]


def test_a_subsidiary_is_not_taken_when_the_parent_has_its_partner(match):
    parent, subsidiary = ("a", "Kestrel Marine"), ("b", "Kestrel Marine Europe")
    assert match([parent, subsidiary]).shape == "aa"
    assert match([parent, subsidiary, ("b", "Kestrel Marine Ltd")]).shape == "aba"


def test_a_name_that_fits_two_records_goes_to_review(match):
    found = match(
        [("a", "Kestrel Marine Oslo"), ("a", "Kestrel Marine Riga"), ("b", "Kestrel Marine")]
    )
    assert found.shape == "abc"
    assert [(doubt[0], doubt[2]) for doubt in found.doubts] == [("Kestrel Marine", False)]


def test_initials_alone_are_only_a_doubt(match):
    found = match([("a", "IBM"), ("b", "International Business Machines"), *BYSTANDERS])
    assert found.doubts == [("IBM", "International Business Machines", False)]


def test_many_vendors_meet_in_one_entity(match):
    names = ["Kestrel Marine", "Kestrel Marnie", "KESTREL MARINE AB", "Kestrel Marine Group"]
    assert match([*zip("abcd", names, strict=True), ("e", "Osprey Marine")]).shape == "aaaab"


@pytest.mark.parametrize("partnered", [0, 30, 270])
def test_records_without_a_partner_are_left_alone(match, partnered):
    words = (
        "Amber Birch Cobalt Dune Ember Fjord Granite Heron Indigo Juniper Kelp Lotus",
        "Harbour Valley Bridge Meadow Summit Canyon Orchard Prairie",
        "Logistics Foods Energy Textiles Insurance Software Mining Pharma",
    )
    companies = [" ".join(name) for name in itertools.product(*map(str.split, words))]
    random.Random(1).shuffle(companies)
    listed = companies[:300]
    theirs = companies[300 - partnered : 600 - partnered]
    misspelt = [name[:-3] + name[-2:] for name in theirs]
    ids = match([("a", name) for name in listed] + [("b", name) for name in misspelt]).ids
    truth = listed + theirs
    assert len(set(ids)) == len(set(zip(ids, truth, strict=True))) == 600 - partnered
