"""Makes the small project and store that tests/store/test_frozen.py opens.

    python tools/freeze_store.py

Every later release has to open that store, so make it again only while its format is unreleased.
A new format gets a file of its own beside it.
"""

import getpass
import os
import socket
import sqlite3
import tempfile
import zipfile
from contextlib import closing
from itertools import count
from pathlib import Path

from hypernorm import Project
from hypernorm.store.dataset import FORMAT

CONTRACT = """\
name: parts
key: [entity_id]
entities: {name: maker, evidence: [city]}
canonical_fields:
  maker: {type: string, required: true, on_conflict: entity}
  city: {type: string}
  day: {type: date, on_conflict: latest}
  price: {type: decimal, places: 2, unit: eur, on_conflict: {prefer: [orders]}}
  weight: {type: float, unit: kg, on_conflict: average}
connectors:
  orders:
    source: orders/*.csv
    mode: append
    field_mappings: &all {maker: maker, city: city, day: day, price: price, weight: weight}
    unit_declarations: {price: usd, weight: POUNDS}
    gates: {max_quarantined_percent: 50}
  stock:
    source: stock/*.csv
    mode: snapshot
    field_mappings: *all
    unit_declarations: &metric {price: eur, weight: kg}
  makers:
    source: makers/*.csv
    mode: upsert
    record_key: [maker]
    field_mappings: *all
    unit_declarations: *metric
  scale:
    source: scale/log.csv
    mode: log
    field_mappings: *all
    unit_declarations: *metric
  erp:
    source:
      url: sqlite:///erp.db
      query: select * from parts where day >= :cursor order by day
      incremental: {column: day, start: "2024-01-01", look_back: 2d}
    mode: upsert
    record_key: [maker]
    field_mappings: *all
    unit_declarations: *metric
rates: {table: rates.csv, ecb: false}
"""
HEADER = "maker,city,day,price,weight\n"
# A bundle is written with the hundredth receipt.
RECEIPTS = 101


def build(folder: Path) -> None:
    contract, clock = folder / "hypernorm.yaml", count(1_700_000_000)

    def deliver(name: str, *lines: str, header: str = HEADER) -> None:
        (path := folder / name).parent.mkdir(exist_ok=True)
        path.write_bytes((header + "".join(f"{line}\n" for line in lines)).encode())
        os.utime(path, (moment := next(clock), moment))
        Project(contract).run(name.partition("/")[0])

    (folder / "rates.csv").write_text("date,from,to,rate\n2024-03-01,USD,EUR,0.5\n")
    contract.write_text(CONTRACT.replace("POUNDS", "kg"))
    deliver("orders/1.csv", "Acme,Oslo,2024-03-01,10,100", "Acme,Oslo,2024-03-01,ten,100")
    deliver("orders/2.csv", "Globex,Rome,2024-03-01,12,110")
    contract.write_text(CONTRACT.replace("POUNDS", "lb"))
    Project(contract).replay(apply=True, force=True)
    deliver("orders/3.csv", "Initech,Bern,2024-03-01,14", header="maker,city,day,price\n")
    deliver("stock/1.csv", "ACME,Oslo,2024-03-02,5,45")
    deliver("stock/2.csv", "ACME,Oslo,2024-03-03,6,46")
    deliver("makers/1.csv", "Acme,Oslo,2024-03-02,5,47", "Globex,Rome,2024-03-02,6,48")
    deliver("makers/2.csv", "Globex,Rome,2024-03-03,7,49")
    deliver("makers/3.csv", "Acme,Oslo,2024-03-04,8,50")
    Project(contract).withdraw("makers/3.csv", "Sent by mistake.", by="operator")
    weighed = ["Acme,Oslo,2024-03-05,5,44"]
    deliver("scale/log.csv", *weighed)
    weighed.append("Globex,Rome,2024-03-06,6,51")
    deliver("scale/log.csv", *weighed)
    with closing(sqlite3.connect(folder / "erp.db")) as database, database:
        database.execute(f"create table parts ({HEADER})")
        database.execute("insert into parts values ('Acme', 'Oslo', '2024-03-02', 5, 42)")
    Project(contract).run("erp")
    (folder / "ecb.csv").write_text("Date,USD,\n2024-03-28,1.5,\n")
    Project(contract).import_rates(folder / "ecb.csv")
    Project(contract).compact()
    while Project(contract).verify().receipts < RECEIPTS:
        deliver("scale/log.csv", *weighed)


def pack(folder: Path, target: Path) -> None:
    private = (tempfile.gettempdir(), f'"{getpass.getuser()}"', socket.gethostname())
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            content = path.read_bytes()
            if path.parent.name == "_delta_log":
                # Delta notes where a table was made, and never reads that again.
                content = content.replace(folder.as_uri().encode(), b"file://")
            if found := [word for word in private if word.encode() in content]:
                raise SystemExit(f"{path} holds {found[0]}, which belongs to this machine.")
            archive.writestr(path.relative_to(folder).as_posix(), content)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        build(project := Path(temporary).resolve())
        pack(project, Path(__file__).parents[1] / f"tests/store/format-{FORMAT}.zip")
