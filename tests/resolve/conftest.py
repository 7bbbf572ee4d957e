import pytest


@pytest.fixture
def vendors(site):
    """Writes a contract whose connectors read `NAME/*`, and a first file for each."""

    def declare(fields, feeds, connectors=(), **top):
        declared = {}
        for name, lines in feeds.items():
            declared[name] = {
                "source": f"{name}/*",
                "mode": "append",
                "field_mappings": {field: field for field in fields},
                **dict(connectors).get(name, {}),
            }
            if lines:
                site.put(f"{name}/1.csv", "\n".join([",".join(fields), *lines]) + "\n")
        site.write_contract({**top, "canonical_fields": fields, "connectors": declared})

    return declare


@pytest.fixture
def companies(vendors):
    """Two vendors. Only a person can know that Globex and Hank's Shop are one company."""

    def declare(**top):
        fields = {
            "name": {"type": "string", "on_conflict": "entity"},
            "city": {"type": "string"},
            "staff": {"type": "integer", "on_conflict": {"prefer": ["b", "a"]}},
        }
        feeds = {
            "a": ["Acme Inc,Oslo,10", "Globex,Rome,20"],
            "b": ["ACME INC.,Oslo,11", "Hank's Shop,Rome,21"],
        }
        entities = {"name": "name", "evidence": ["city"]}
        vendors(fields, feeds, **{"key": ["entity_id"], "entities": entities} | top)

    return declare
