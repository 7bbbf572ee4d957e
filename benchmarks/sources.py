"""Time of one large pull from each kind of source, beside the same rows as a local file.

    python benchmarks/sources.py [--rows N] [KIND ...]

Each source is served on 127.0.0.1 by this process, and pulled by a child, whose CPU time and
memory are its own. `idle` is the run after, in which nothing is new. Needs the dev extra.
"""

import argparse
import asyncio
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import polars as pl

PAGE = 1000
START = datetime(2025, 1, 1, tzinfo=UTC)
FIELDS = {
    "id": {"type": "integer"},
    "sku": {"type": "string"},
    "price": {"type": "decimal", "places": 2},
    "updated": {"type": "timestamp"},
}
CURSOR = {"column": "updated", "start": "2020-01-01"}
QUERY = {"query": "select * from orders where updated >= :cursor", "incremental": CURSOR}
DELIVER = """
import sys, polars, hypernorm
rows = polars.read_csv("orders.csv")
hypernorm.Project().deliver(rows if sys.argv[1] == "frame" else rows.iter_rows(named=True))
"""
# A child's peak memory starts at that of its parent, so a small one stands between.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


def orders(count: int) -> pl.DataFrame:
    number = pl.int_range(count)
    return pl.select(
        id=number,
        sku=pl.format("SKU-{}", number * 7919 % 50_000),
        price=(number * 104_729 % 100_000 / 100).round(2),
        updated=(pl.lit(START) + pl.duration(seconds=number)).dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
    )


def in_background(work):
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return asyncio.run_coroutine_threadsafe(work, loop).result()


def web(answer) -> str:
    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_GET(self):
            content = answer(self.path)
            self.send_response_only(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def url(rows, folder):
    return web(lambda _: (folder / "orders.csv").read_bytes()) + "/orders.csv"


def api(rows, folder):
    pages = [page.write_json().encode() for page in rows.iter_slices(PAGE)] + [b"[]"]
    newest = [rows.tail(1).write_json().encode(), b"[]"]

    def answer(path):
        return (pages if "2020" in path else newest)[int(path.rpartition("=")[2]) - 1]

    return {"url": web(answer), "paging": "page", "incremental": CURSOR | {"param": "since"}}


def sqlite(rows, folder):
    with closing(sqlite3.connect(folder / "erp.db")) as database, database:
        database.execute("create table orders (id integer, sku text, price real, updated text)")
        database.executemany("insert into orders values (?, ?, ?, ?)", rows.iter_rows())
    return {"url": "sqlite:///erp.db", **QUERY}


def postgres(rows, folder):
    """Needs BENCHMARK_POSTGRES: the URL of a database, in which it replaces the table orders."""
    import psycopg

    with psycopg.connect(os.environ["BENCHMARK_POSTGRES"]) as database:
        database.execute("drop table if exists orders")
        database.execute(
            "create table orders (id int, sku text, price numeric, updated timestamptz)"
        )
        with database.cursor().copy("copy orders from stdin (format csv, header)") as copy:
            copy.write((folder / "orders.csv").read_bytes())
    return {"url": "${BENCHMARK_POSTGRES}", **QUERY}


def s3(rows, folder):
    os.environ.update(
        AWS_EC2_METADATA_DISABLED="true", AWS_ACCESS_KEY_ID="dummy", AWS_SECRET_ACCESS_KEY="dummy"
    )
    import logging

    import boto3
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    (server := ThreadedMotoServer("127.0.0.1", 0, verbose=False)).start()
    endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    client = boto3.client("s3", endpoint_url=endpoint, region_name="us-east-1")
    client.create_bucket(Bucket="feeds")
    client.put_object(Bucket="feeds", Key="orders.csv", Body=(folder / "orders.csv").read_bytes())
    return {"url": "s3://feeds/*.csv", "endpoint": endpoint, "region": "us-east-1"}


def sftp(rows, folder):
    import asyncssh

    key = asyncssh.generate_private_key("ssh-ed25519")
    key.write_private_key(folder / "key")
    public = key.export_public_key().decode()

    async def listen():
        clients = asyncssh.import_authorized_keys(public)
        options = {"authorized_client_keys": clients, "sftp_factory": True, "gss_host": None}
        return await asyncssh.listen("127.0.0.1", 0, server_host_keys=[key], **options)

    port = in_background(listen()).get_port()
    (folder / "hosts").write_text(f"[127.0.0.1]:{port} {public}")
    address = f"sftp://me@127.0.0.1:{port}{folder}/*.csv"
    return {"url": address, "private_key": "key", "known_hosts": "hosts"}


def opcua(rows, folder):
    from asyncua import Server, ua

    async def serve():
        server = Server()
        await server.init()
        server.set_endpoint("opc.tcp://127.0.0.1:0")
        server.set_security_policy([ua.SecurityPolicyType.NoSecurity])
        node = await server.nodes.objects.add_variable("ns=1;s=price", "1:price", 0.0)
        await node.write_attribute(ua.AttributeIds.Historizing, ua.DataValue(True))
        history = server.iserver.history_manager.storage
        await history.new_historized_node(node.nodeid, None)
        for second, price in enumerate(rows["price"]):
            value = ua.DataValue(price, SourceTimestamp=START + timedelta(seconds=second))
            await history.save_node_value(node.nodeid, value)
        await server.start()
        return server.bserver.port

    return {"url": f"opc.tcp://127.0.0.1:{in_background(serve())}", "nodes": "ns=1;s=price"}


def file(rows, folder):
    return "orders.csv"


KINDS = {one.__name__: one for one in (file, url, api, sqlite, postgres, s3, sftp, opcua)}
KINDS |= {"frame": file, "dicts": file}


def timed(command: list[str], folder: Path) -> tuple[float, float, float]:
    began = time.perf_counter()
    printed = subprocess.check_output([sys.executable, "-c", MEASURE, *command], cwd=folder)
    cpu, megabytes = map(float, printed.split())
    return time.perf_counter() - began, cpu, megabytes


def measure(kind: str, rows: pl.DataFrame, folder: Path) -> str:
    from hypernorm import Project

    rows.write_csv(folder / "orders.csv")
    os.utime(folder / "orders.csv", (0, START.timestamp()))
    connector = {
        "source": KINDS[kind](rows, folder),
        "field_mappings": {one: one for one in FIELDS},
    }
    if kind == "opcua":
        connector["field_mappings"] = {"Value": "price", "SourceTimestamp": "updated"}
        connector["quality"] = {"price": {"from_field": "StatusCode", "scheme": "opcua"}}
    contract = {"canonical_fields": FIELDS, "connectors": {"x": connector}}
    (folder / "hypernorm.yaml").write_text(json.dumps(contract))
    words = ["-c", DELIVER, kind] if kind in ("frame", "dicts") else ["-m", "hypernorm", "run"]
    (wall, cpu, megabytes), idle = (timed([sys.executable, *words], folder) for _ in range(2))
    prices = Project(folder / "hypernorm.yaml").table()["price"]
    assert (len(prices), prices.sum() * 100) == (len(rows), (rows["price"] * 100).round().sum())
    return f"{kind:9}{len(rows):>10,}{wall:8.2f}{cpu:8.2f}{megabytes:7.0f}{idle[1]:10.2f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("kinds", nargs="*", help=", ".join(KINDS))
    parser.add_argument("--rows", type=int, default=1_000_000)
    arguments = parser.parse_args()
    usable = [one for one in KINDS if one != "postgres" or "BENCHMARK_POSTGRES" in os.environ]
    print(f"{'source':9}{'rows':>10}{'wall s':>8}{'CPU s':>8}{'MB':>7}{'idle CPU':>10}")
    for kind in arguments.kinds or usable:
        # The historian is written in Python, and far slower than its client.
        count = arguments.rows // 10 if kind == "opcua" else arguments.rows
        with tempfile.TemporaryDirectory() as scratch:
            print(measure(kind, orders(count), Path(scratch)), flush=True)
