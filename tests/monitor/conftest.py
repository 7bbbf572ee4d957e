import random
import re
from datetime import date, timedelta

import pytest
from ruamel.yaml import YAML

ADVICE = re.compile(
    r"(add to the connector|correct the connector|add to the end of the connector's changes"
    r"|add under field_mappings, beside the old name): (.*)$"
)


class Vendor:
    """The connector `x`, whose deliveries come a month apart."""

    def __init__(self, site):
        self.site = site
        self.chance = random.Random(7)
        self.months = 0

    def declare(self, fields, top=(), **connector):
        """Each field comes in its canonical unit, beside a `day`."""
        units = {name: field["unit"] for name, field in fields.items() if "unit" in field}
        connector["unit_declarations"] = units | connector.get("unit_declarations", {})
        has_time = any(field["type"] in ("date", "timestamp") for field in fields.values())
        time = {} if has_time else {"day": {"type": "date"}}
        self.site.contract(time | fields, top, **connector)

    def normal(self, middle, spread, rows=60, places=1):
        return [round(self.chance.gauss(middle, spread), places) for _ in range(rows)]

    def amounts(self, middle=400, rows=60):
        return [round(middle * self.chance.lognormvariate(0, 0.8), 2) for _ in range(rows)]

    def send(self, folder="in", **columns):
        """The next month's file, with its rows spread over 28 days. Gives its name."""
        rows = len(next(iter(columns.values())))
        first = date(2024 + self.months // 12, self.months % 12 + 1, 1)
        days = [first + timedelta(row * 28 // rows) for row in range(rows)]
        columns = columns if "at" in columns else {"day": days} | columns
        cells = zip(*columns.values(), strict=True)
        lines = [",".join("" if one is None else str(one) for one in row) for row in cells]
        self.months += 1
        name = f"{folder.replace('/', '_')}_{self.months:03}.csv"
        self.site.put(f"{folder}/{name}", "\n".join([",".join(columns), *lines, ""]))
        return name

    def held(self, name, code, field=None):
        """Runs, and gives the message that holds this file and no other."""
        reports = self.site.run(exit=1)
        assert [one for one in reports if reports[one]["status"] == "held"] == [name]
        return self.message(reports[name], code, field)

    def published(self, name):
        """Runs, and gives the codes of this file's findings."""
        report = self.site.run()[name]
        assert report["status"] == "published"
        return self.site.codes(report)

    @staticmethod
    def message(report, code, field=None):
        found = [one for one in report["findings"] if one["code"] == code]
        assert [one["field"] for one in found] == [field], report["findings"]
        return found[0]["message"]

    def follow(self, message, connector="x"):
        """Edits the contract as the message says."""
        action, line = ADVICE.search(message).groups()
        yaml = YAML(typ="safe", pure=True)
        contract, pasted = yaml.load(self.site.path), yaml.load(line)
        own = contract["connectors"][connector]
        if "changes" in action:
            own["changes"].append(pasted)
        elif "field_mappings" in action:
            own["field_mappings"] |= pasted
        elif "add" in action:
            assert own.keys().isdisjoint(pasted)
            own |= pasted
        else:
            for key, rules in pasted.items():
                own[key] = own[key] | rules if isinstance(own.get(key), dict) else rules
        self.site.write_contract(contract)

    def values(self, field):
        """In the order in which they were sent."""
        table, ledger = map(self.site.project.table, ("canonical", "ledger"))
        sources = ledger.select("source", _delivery="delivery")
        return table.join(sources, "_delivery").sort("source", "_row")[field].to_list()

    def mends(self, message, field, expected, error=0.0):
        """After the advice, the next run leaves the table with these values."""
        self.follow(message)
        assert all(one["status"] != "held" for one in self.site.run().values())
        found = self.values(field)
        if error:
            found = [None if one is None else float(one) for one in found]
        assert found == (pytest.approx(expected, abs=error) if error else expected)


@pytest.fixture
def vendor(site):
    return Vendor(site)
