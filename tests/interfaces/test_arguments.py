from pathlib import Path

import numpy as np
import polars as pl
import pytest

from hypernorm import Project, UsageError


@pytest.fixture
def project(site):
    site.contract({"id": {"type": "integer"}}, {"key": ["id"]})
    site.put("in/1.csv", "id\n7\n")
    site.run()
    return site.project


def test_a_wrong_type_is_refused_by_its_name_and_changes_nothing(site, project):
    calls = {
        "row": lambda: project.explain("1.csv", "1"),
        "delivery": lambda: project.reject(None),
        "reason": lambda: project.withdraw("1.csv", 3),
        "by": lambda: project.withdraw("1.csv", by=["ada"]),
        "name": lambda: project.deliver([{"id": 8}], name=3),
        "connector": lambda: project.normalize("x", pl.DataFrame()),
        "version": lambda: project.table(version="1"),
        "apply": lambda: project.replay(apply="false"),
        "where": lambda: project.find_row("id=7"),
        "day": lambda: project.rate("GBP", "USD", None),
        "contract": lambda: Project(None),
    }
    for name, call in calls.items():
        with pytest.raises(UsageError, match=f"`{name}` must be"):
            call()
    assert "UTF-8" in site.cli("withdraw", "1.csv", "--reason", "caf\udce9", exit=2)
    assert site.rows("status", table="ledger") == ["published"]


def test_paths_and_other_kinds_of_number_are_taken(project):
    assert project.explain(Path("in/1.csv"), np.int64(1)).values[0].value == 7
    assert project.explain_resolved({"id": 7}) == project.explain_resolved({"id": "7"})
    assert project.withdraw(Path("in/1.csv")).status == "withdrawn"


def test_the_ecb_rates_need_no_contract(site):
    assert "1 EUR = 1.0945 USD" in site.cli("rates", "show", "EUR", "USD", "--on", "2024-01-15")
    assert list(site.folder.iterdir()) == []
    site.cli("rates", "show", "EUR", "USD", "-c", "missing.yaml", exit=2)
