"""The manual's examples, pointed at servers of our own."""

import re
import sqlite3
from contextlib import closing
from decimal import Decimal
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def example(page, having):
    blocks = re.findall(r"```yaml\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.S)
    return next(block for block in blocks if having in block)


def test_the_api_example(site, web, pull, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "the-shop-s-token")
    order = {"id": 1, "total": "9.90", "updated_at": "2025-03-01T12:00:00Z"}
    web.answer = lambda _: {"data": [order], "meta": {"next_cursor": None}}
    contract = example("apis.md", "shop").replace("https://api.shop.example", web.url)
    site.put("hypernorm.yaml", contract)
    pull(), pull()
    assert site.rows("order_id", "total") == [(1, Decimal("9.90"))]
    assert web.requests[1].query == {"limit": "500", "updated_since": "2025-03-01T11:00:00Z"}


def test_the_query_example(site, pull, monkeypatch):
    monkeypatch.setenv("ERP_URL", "sqlite:///erp.db")
    site.put("hypernorm.yaml", example("sources.md", "ERP_URL"))
    with closing(sqlite3.connect("erp.db", isolation_level=None)) as database:
        database.execute(
            "create table orders as select 1 id, 5 total, '2025-03-01 12:00' updated_at"
        )
        pull()
        database.execute("update orders set total = 6.5")
    pull()
    assert site.rows("order_id", "total") == [(1, Decimal("6.50"))]
