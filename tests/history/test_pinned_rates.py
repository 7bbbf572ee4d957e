from decimal import Decimal

FIELDS = {"day": {"type": "date"}, "price": {"type": "decimal", "places": 2, "unit": "usd"}}
TOP = {"rates": {"table": "rates.csv", "ecb": False}, "gates": {"max_quarantined_percent": 100}}


def contract(site, **declaration):
    site.contract(FIELDS, TOP, unit_declarations={"price": {"unit": "aed", **declaration}})


def rates(site, by_day):
    lines = "".join(f"{day},AED,USD,{rate}\n" for day, rate in by_day.items())
    site.put("rates.csv", f"date,from,to,rate\n{lines}")


def test_each_delivery_keeps_its_own_rate_until_new_ones_are_asked_for(site):
    contract(site)
    for name, amount, rate in (("a", 100, "0.25"), ("b", 200, "0.30")):
        rates(site, {"2025-03-03": rate})
        site.put(f"in/{name}.csv", f"day,price\n2025-03-03,{amount}\n")
        site.run()
    rates(site, {"2025-03-03": "0.40"})
    contract(site, factor=10)
    assert "--new-rates" in site.cli("replay", "--apply")
    assert site.rows("price") == [250, 600]
    site.cli("replay", "--apply", "--new-rates")
    assert site.rows("price") == [400, 800]
    assert site.project.explain("in/a.csv", 1, "price").values[0].steps[2].rate == "0.4"
    site.cli("replay", "--undo")
    assert site.rows("price") == [250, 600]

    (site.folder / "rates.csv").unlink()
    step = site.project.explain("in/b.csv", 1, "price").values[0].steps[2]
    assert (step.rate, str(step.rate_date)) == ("0.3", "2025-03-03")


def test_a_new_version_is_filled_at_the_pinned_rates(site):
    contract(site)
    rates(site, {"2025-03-03": "0.2555"})
    site.put("in/a.csv", "day,price\n2025-03-03,10\n")
    site.run()
    rates(site, {"2025-03-03": "0.5"})
    finer = FIELDS | {"price": FIELDS["price"] | {"places": 4}}
    site.contract(finer, TOP | {"version": 2}, unit_declarations={"price": "aed"})
    site.run()
    assert site.rows("price") == [Decimal("2.555")]


def test_a_row_without_a_rate_is_still_freed_after_a_replay(site):
    contract(site)
    rates(site, {"2025-03-03": "0.25"})
    site.put("in/a.csv", "day,price\n2025-03-03,100\n2025-06-02,100\n")
    site.run()
    contract(site, factor=2)
    site.cli("replay", "--apply")
    assert site.rows("price") == [50]

    rates(site, {"2025-03-03": "0.9", "2025-06-02": "0.5"})
    [price] = site.project.explain("in/a.csv", 2, "price").values
    assert price.reasons[0]["code"] == "no_rate"
    assert not any(step.rate for step in price.steps)
    site.run()
    assert site.rows("price") == [50, 100]

    rates(site, {"2025-03-03": "0.9", "2025-06-02": "0.9"})
    site.cli("replay", "--undo")
    assert site.rows("price") == [25, 50]
