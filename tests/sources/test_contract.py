import sys

import pytest

from hypernorm import Project
from hypernorm.errors import ContractError

HEAD = """\
canonical_fields:
  id: {type: integer}
connectors:
  x:
    field_mappings: {id: id}
"""
API = "url: http://127.0.0.1:1/a"
QUERY = "url: sqlite:///a.db\nquery: select 1"


def faults(site, source, beside=""):
    """The source's first line is line 7."""
    indented = "".join(f"      {line}\n" for line in source.splitlines())
    site.put("hypernorm.yaml", f"{HEAD}    source:\n{indented}    {beside}\n")
    with pytest.raises(ContractError) as raised:
        Project(site.path)
    return [(one.line, one.message) for one in raised.value.faults]


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("https://ann:hunter2@127.0.0.1/a.csv", 6),
        ("https://127.0.0.1/a.csv?api_key=hunter2", 6),
        ("url: postgresql://ann:hunter2@127.0.0.1/db\nquery: select 1", 7),
        ("url: postgresql://ann:a/hunter2@127.0.0.1/db\nquery: select 1", 7),
        ("url: sftp://ann@127.0.0.1/a\npassword: hunter2", 8),
        ("url: s3://a/b\naccess_key: id\nsecret_key: hunter2", 9),
        ("url: opc.tcp://127.0.0.1\nnodes: i=1\nusername: a\npassword: hunter2", 10),
        (f"{API}\nauth:\n  type: bearer\n  token: hunter2", 10),
        (f"{API}\nauth: {{type: basic, username: hunter2}}", 8),
        (f"{API}\nheaders:\n  Authorization: Bearer hunter2", 9),
        (f"{API}\nparams: {{key: hunter2hunter2hunter2}}", 8),
        (f"""{API}\nbody: '{{"login": {{"password": "hunter2"}}}}'""", 8),
    ],
)
def test_a_secret_in_the_contract_is_refused_and_not_repeated(site, source, line):
    [(found, message)] = faults(site, source)
    assert (found, "environment variable" in message, "hunter2" in message) == (line, True, False)


@pytest.mark.parametrize(
    ("source", "beside", "line", "said"),
    [
        ("ftp://127.0.0.1/a", "", 6, "a URL starts with"),
        ("[a.csv, b.csv]", "", 6, "write a glob"),
        ("query: select 1", "", 6, "needs `url`"),
        (f"{API}\npagination: link", "", 8, 'Did you mean "paging"?'),
        (f"{API}\nnodes: i=1", "", 8, '"nodes" is not a key here'),
        (f"{API}\nrecords: data", "", 8, "under the connector's `format`"),
        (f"{API}\nmode: upsert", "", 8, "It goes beside `source`"),
        (f"{API}\nauth: Bearer hunter2", "", 8, "expected a mapping, found text"),
        (f"{API}\npaging: cursor", "", 8, "needs `next`"),
        (f"{API}\npaging:\n  type: page\n  next: more", "", 10, "has no meaning"),
        (f"{API}\ntimeout: soon", "", 8, "not a length of time"),
        (f"{API}\nincremental: {{column: at}}", "", 8, "needs `param`"),
        (f"{API}\nincremental: {{column: at, param: p}}", "mode: snapshot", 9, "no snapshot"),
        (f"{API}\nincremental: {{column: at, param: p}}", "redact: at", 9, "the cursor"),
        (f"{API}\nincremental: {{column: at, param: p, look_back: 1h}}", "", 8, "upsert"),
        (f"{QUERY}\nincremental: {{column: id, start: 0}}", "", 8, ":cursor"),
        (QUERY, "mode: append", 9, "the same records again"),
        ("s3://a/b.csv", "mode: log", 8, "local file"),
        ("in/*", "delimiter: ';'", 8, "It goes under `format`"),
        ("in/*", "templates: {id: {Datum}}", 8, "Put it in quotes"),
    ],
)
def test_a_fault_has_its_line(site, source, beside, line, said):
    [(found, message)] = faults(site, source, beside)
    assert said in message
    assert found == line


@pytest.mark.parametrize(
    ("field", "said"),
    [
        ({"type": "datetime"}, 'Did you mean "timestamp"?'),
        ("string", "Write {type: string}"),
        ({"type": "float", "range": {"min": 0}}, "[lowest, highest]"),
    ],
)
def test_another_tool_s_words_get_the_right_advice(site, field, said):
    site.contract({"a": field})
    assert said in site.cli("check", exit=2)


@pytest.mark.parametrize(
    ("extra", "package", "source"),
    [
        ("http", "httpx", "http://127.0.0.1:1/a.csv"),
        ("s3", "s3fs", "s3://a/b.csv"),
        ("sftp", "paramiko", "sftp://127.0.0.1:1/a.csv"),
        ("sql", "sqlalchemy", {"url": "sqlite:///a.db", "query": "select 1"}),
        ("opcua", "asyncua", {"url": "opc.tcp://127.0.0.1:1", "nodes": "i=1"}),
    ],
)
def test_a_missing_extra_names_the_command(site, failure, monkeypatch, extra, package, source):
    for name in [name for name in sys.modules if name.startswith(f"hypernorm.sources.{extra}")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.delattr(f"hypernorm.sources.{extra}", raising=False)
    monkeypatch.setitem(sys.modules, package, None)
    site.contract({"id": {"type": "integer"}}, source=source)
    site.cli("check")
    assert f'pip install "hypernorm[{extra}]"' in failure()


def test_a_contract_that_names_a_delivery_fills_a_new_store(site):
    fields = {"mass": {"type": "float", "unit": "kg"}}
    site.put("in/1.csv", "mass\n2\n"), site.put("in/2.csv", "mass\n3000\n")
    site.contract(fields, unit_declarations={"mass": "kg"})
    change = {"from_delivery": site.run()["2.csv"]["delivery"], "unit_declarations": {"mass": "g"}}
    site.contract(fields, unit_declarations={"mass": "kg"}, changes=[change])
    project = Project(site.path, store="other")
    project.run()
    assert sorted(project.table()["mass"]) == [2, 3]
