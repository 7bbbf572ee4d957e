import pytest

from hypernorm.errors import DeliveryError
from hypernorm.read import require_columns
from hypernorm.records import Wanted


def test_an_exact_match_wins_over_a_loose_one(read):
    assert read("MM,mm,Total Rev\n1,2,3\n", ["mm", "MM", "total-rev"]).rows == [("2", "1", "3")]


def test_aliases_may_share_a_column(read):
    assert read("Last Update,x,x\n1,2,3\n", ["Last Update", "Last_Update"]).rows == [("1", "1")]


def test_an_optional_column_may_be_absent(read):
    assert list(read("a,c\n1,2\n", optional="b").dtypes) == ["a"]


def test_one_name_of_a_group_is_enough():
    require_columns(Wanted(("old", "new"), (("old", "new"),)), ["new"], [], "x.csv")


def test_a_missing_column_suggests_the_mapping():
    wanted = Wanted(("id", "total_rev"), (("id",), ("total_rev",)))
    with pytest.raises(DeliveryError) as caught:
        require_columns(wanted, ["id"], ["city", "total_revenue"], "x.csv")
    assert 'no column for "total_rev"' in caught.value.message
    assert '"id", "city", "total_revenue"' in caught.value.message
    assert 'Did you mean "total_revenue" for "total_rev"?' in caught.value.message
