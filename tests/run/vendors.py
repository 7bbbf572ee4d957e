"""Five vendors that write their files day by day, each with a plain model of its rows.

A model says which (id, day, amount, temperature) the table must have after a run.
"""

import gzip
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import ROUND_HALF_EVEN, Decimal

FIRST_DAY = date(2025, 1, 13)
UNIT_CHANGE = 40


def date_of(day):
    return FIRST_DAY + timedelta(days=day - 1)


class Treasury:
    """Its rates come up to three days late, and old ones are sometimes revised."""

    def __init__(self, site, random):
        self.site, self.random, self.rates = site, random, {}

    def play(self, today):
        for day in range(len(self.rates), max(today - self.random.choice([0, 0, 1, 2, 3]), 0) + 1):
            self.rates[day] = self._rate()
        self.rates[self.random.randrange(len(self.rates))] = self._rate()
        lines = (f"{date_of(day)},EUR,USD,{rate}\n" for day, rate in self.rates.items())
        self.site.put("rates.csv", "date,from,to,rate\n" + "".join(lines))

    def _rate(self):
        return Decimal(self.random.randrange(10_500, 11_000)) / 10_000


@dataclass
class Sale:
    id: str
    day: int
    amount: Decimal
    currency: str
    revision: int = 0
    dollars: Decimal | None = None

    def row(self, rates):
        """None while it waits. The first rate that it meets is its rate for ever."""
        rate = 1 if self.currency == "USD" else rates.get(self.day)
        if self.dollars is None and rate:
            self.dollars = (self.amount * rate).quantize(Decimal("0.01"), ROUND_HALF_EVEN)
        return self.dollars and (self.id, date_of(self.day), self.dollars, None)

    def __str__(self):
        return f"{self.id},{date_of(self.day)},{self.amount},{self.currency},{self.revision}\n"


class Vendor:
    def __init__(self, site, random):
        self.site, self.random = site, random
        self.delivered, self._on_the_way = {}, []

    def send(self, day, name, text, records, *, late=0.15):
        delay = self.random.randint(1, 9) if self.random.random() < late else 0
        self._on_the_way.append((day + delay, name, text, records))

    def deliver(self, today):
        for day, name, text, records in self._on_the_way:
            if day == today:
                self.site.put(name, text)
                self.delivered[name] = records
        if self.delivered and self.random.random() < 0.2:
            self.repeat(self.random.choice(list(self.delivered)), today)

    def repeat(self, name, today):
        again = self.random.choice([name, name.replace(".csv", f" (copy {today}).csv")])
        self.site.put(again, (self.site.folder / name).read_bytes())

    def sale(self, name, day, currencies=("EUR", "EUR", "USD"), revision=0):
        amount = Decimal(self.random.randrange(5_000, 20_000)).scaleb(-2)
        return Sale(name, day, amount, self.random.choice(currencies), revision)

    def tenths(self):
        return self.random.randrange(170, 230)


def sales_csv(sales):
    return "id,day,amount,currency,revision\n" + "".join(map(str, sales))


class DailyDrop(Vendor):
    """German spelling, which only some of its files settle. One row in 31 is bad."""

    def play(self, day):
        sales = [self.sale(f"{day}-{n}", day, ["EUR"]) for n in range(30)]
        written = date_of(day).strftime("%d.%m.%Y")
        lines = (f"{one.id};{written};{str(one.amount).replace('.', ',')};EUR\n" for one in sales)
        text = f"id;day;amount;currency\n{''.join(lines)}bad-{day};{written};k.A.;EUR\n"
        self.send(day, f"drop/{date_of(day)}.csv", text, sales, late=0.15 * (day > 1))
        self.deliver(day)

    def rows(self, rates):
        return [sale.row(rates) for sales in self.delivered.values() for sale in sales]


class WeeklySnapshot(Vendor):
    def play(self, day):
        if day % 7 == 1:
            skus = self.random.sample(range(40), 30)
            sales = [self.sale(f"sku-{n}", day - self.random.randint(0, 1)) for n in skus]
            self.send(day, f"stock/week-{day // 7:02}.csv", sales_csv(sales), sales, late=0.4)
        self.deliver(day)

    def repeat(self, name, today):
        """Under a new name, the bytes of an old snapshot would be a new one."""
        self.site.put(name, (self.site.folder / name).read_bytes())

    def rows(self, rates):
        newest = self.delivered[max(self.delivered)] if self.delivered else []
        return [sale.row(rates) for sale in newest]


class Corrections(Vendor):
    def play(self, day):
        names = self.random.sample(range(20 + 2 * day), 20)
        sales = [self.sale(f"order-{n}", day, revision=day) for n in names]
        self.send(day, f"orders/{date_of(day)}.csv", sales_csv(sales), sales, late=0.3)
        self.deliver(day)

    def withdraw_one(self):
        name = self.random.choice(list(self.delivered))
        content = (self.site.folder / name).read_bytes()
        del self.delivered[name]
        return content

    def rows(self, rates):
        sales = [sale for sales in self.delivered.values() for sale in sales if sale.row(rates)]
        newest = {sale.id: sale for sale in sorted(sales, key=lambda sale: sale.revision)}
        return [sale.row(rates) for sale in newest.values()]


class Thermometer(Vendor):
    """It turns to Fahrenheit without a word. Those files are held until the contract knows."""

    is_change_declared = False

    def play(self, day):
        readings = [(f"{day}-{n}", date_of(day), None, self.tenths() / 10) for n in range(24)]
        scale, offset = (1.8, 32) if day >= UNIT_CHANGE else (1, 0)
        lines = (f"{name},{on},{value * scale + offset:.2f}\n" for name, on, _, value in readings)
        text = "id,day,temperature\n" + "".join(lines)
        self.send(day, f"weather/{date_of(day)}.csv", text, readings)
        self.deliver(day)

    def rows(self, _):
        rows = (row for rows in self.delivered.values() for row in rows)
        return [row for row in rows if self.is_change_declared or row[1] < date_of(UNIT_CHANGE)]


class GrowingLog(Vendor):
    """It stops anywhere in a line, repeats lines, and is rotated in three ways."""

    HEADER = "id,day,temperature\n"

    def __init__(self, site, random):
        super().__init__(site, random)
        self._rows, self._unwritten, self._unfinished = [], self.HEADER, []

    def play(self, day):
        rows = [(f"{day}-{n}", date_of(day), None, self.tenths() / 10) for n in range(20)]
        rows.insert(10, rows[10])
        lines = [f"{name},{on},{value}\n" for name, on, _, value in rows]
        rotates = self.random.random() < 0.15
        left = 0 if rotates else self.random.randrange(len(lines[-1]))
        text = self._unwritten + "".join(lines)
        path = self.site.put("log/app.csv", text[: len(text) - left], "ab")
        self._unwritten = text[len(text) - left :]
        self._rows += rows
        self._unfinished = rows[-1:] if left else []
        if rotates:
            self._rotate(path, f"log/app.csv-{date_of(day):%Y%m%d}")

    def _rotate(self, path, name):
        way = self.random.choice(["rename", "compress", "copytruncate"])
        if way == "rename":
            path.rename(self.site.folder / name)
        elif way == "compress":
            self.site.put(f"{name}.gz", gzip.compress(path.read_bytes()))
        else:
            self.site.put(name, path.read_bytes())
        self.site.put("log/app.csv", "" if way == "copytruncate" else self.HEADER)

    def rows(self, _):
        return self._rows[: len(self._rows) - len(self._unfinished)]
