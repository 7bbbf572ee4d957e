"""Known tables are written by the standard library, among what people put around them."""

import csv
import io
import json

from hypernorm.contract.file_format import FileFormat
from hypernorm.read import open_file, peek_file
from hypernorm.records import Wanted

NAMES = ["id", "Name", "Order date", "amount", "Weight (kg)", "Price, net", "unit_cost", "Größe"]
TITLES = [
    "Monthly report",
    "Exported: 2025-03-04 10:30",
    "Amount and name of each order",
    "Account{0}12345",
    "# id, amount; see notes",
    "",
    "{0}{0}",
    'The "final" list',
]
WORDS = ["Acme", "Smith, John", "a;b", '12" pipe', "two\nlines", "Zoë|Z", "New York"]


def cell(chance, name):
    if name == "Name":
        return chance.choice(WORDS)
    if name == "Order date":
        return f"2025-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}"
    return str(chance.randrange(10**5) / chance.choice([1, 100])).removesuffix(".0")


def saved_table(chance):
    names = chance.sample(NAMES, chance.randint(3, len(NAMES)))
    rows = [tuple(cell(chance, name) for name in names) for _ in range(chance.randint(6, 20))]
    separator, ending = chance.choice(",;\t|"), chance.choice(["\n", "\r\n"])
    text = io.StringIO()
    text.write(chance.choice(["", "\ufeff"]))
    for title in chance.sample(TITLES, chance.randrange(4)):
        text.write(title.format(separator) + ending)
    quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting)
    trailing = chance.choice([[], [""]])
    for row in (names, *rows):
        writer.writerow([*row, *trailing])
        text.write(chance.choice([""] * 8 + [ending, separator * 2 + ending]))
    return names, rows, text.getvalue()


def rows_read(path, names, **options):
    wanted = Wanted(tuple(names), tuple((name,) for name in names))
    blocks = [part() for part in open_file(path, path.name, wanted, FileFormat(**options)).parts()]
    assert all(block.malformed.is_empty() for block in blocks)
    return [row for block in blocks if len(block.cells) for row in block.cells[names].rows()]


def test_the_header_is_found_from_some_of_its_names(chance, tmp_path):
    for _ in range(15):
        names, rows, text = saved_table(chance)
        (path := tmp_path / "feed.csv").write_bytes(text.encode())
        chosen = chance.sample(range(len(names)), chance.randint(1, len(names)))
        wanted = [chance.choice([str, str.lower])(names[at]) for at in chosen]
        assert rows_read(path, wanted) == [tuple(row[at] for at in chosen) for row in rows], text


def test_the_header_is_found_with_no_names(chance, tmp_path):
    for _ in range(15):
        names, rows, text = saved_table(chance)
        (path := tmp_path / "feed.csv").write_bytes(text.encode())
        found = peek_file(path, path.name, FileFormat(), 100)
        assert (list(found.columns), found.sample.rows()) == (names, rows), text


def test_a_json_document_reads_the_same_in_pieces_of_any_size(chance, tmp_path, monkeypatch):
    for _ in range(10):
        monkeypatch.setattr("hypernorm.read.json.cursor._READ_BYTES", chance.randint(1, 40))
        others = [1.5e-7, -12, True, None, "]}\\", [[], {"a": "\U0001f600"}]]
        records = [{"a": chance.choice(WORDS), "z": chance.choice(others)} for _ in range(9)]
        document = {"n": chance.choice(others), "data": records, "next": chance.choice(others)}
        text = json.dumps(
            document, indent=chance.choice([None, 1]), ensure_ascii=chance.random() < 0.5
        )
        (path := tmp_path / "feed.json").write_bytes(text.encode())
        assert rows_read(path, ["a"], records="data") == [(one["a"],) for one in records]
