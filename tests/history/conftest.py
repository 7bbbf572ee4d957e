import pytest
from ruamel.yaml import YAML


@pytest.fixture
def expire(site):
    """Lets the evidence of all that the connector `x` has taken run out."""

    def expire():
        text = site.path.read_text()
        contract = YAML(typ="safe", pure=True).load(text)
        contract["connectors"]["x"]["retain"] = "0s"
        site.write_contract(contract)
        site.cli("run")
        site.path.write_text(text)

    return expire
