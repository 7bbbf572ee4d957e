import asyncio
import threading
from datetime import UTC, datetime, timedelta

import pytest
from asyncua import Server, ua
from asyncua.crypto.cert_gen import setup_self_signed_certificate
from asyncua.crypto.permission_rules import User, UserRole
from cryptography.x509.oid import ExtendedKeyUsageOID

CELSIUS, FAHRENHEIT = 4408652, 4604232
UNITS = "http://www.opcfoundation.org/UA/units/un/cefact"
START = datetime(2025, 3, 1, tzinfo=UTC)
FIELDS = {
    "sensor": {"type": "string"},
    "at": {"type": "timestamp"},
    "temp": {"type": "float", "unit": "celsius", "kind": "absolute"},
}
CONNECTOR = {
    "field_mappings": {"BrowseName": "sensor", "SourceTimestamp": "at", "Value": "temp"},
    "unit_declarations": {
        "temp": {
            "from_field": "EngineeringUnits.UnitId",
            "namespace": "opcua",
            "namespace_from_field": "EngineeringUnits.NamespaceUri",
        }
    },
    "quality": {"temp": {"from_field": "StatusCode", "scheme": "opcua"}},
    "gates": {"max_quarantined_percent": 50},
}


class Plant:
    """A historian that gives two values at a time."""

    def __init__(self, loop, keys):
        self.keys, self.nodes, self.units = keys, {}, {}
        self.call = lambda work: asyncio.run_coroutine_threadsafe(work, loop).result(60)

    def get_user(self, _, username=None, password=None, certificate=None):
        return (
            User(UserRole.User)
            if (username, password) in ((None, None), ("op", "sesame"))
            else None
        )

    async def start(self):
        self.server = server = Server(user_manager=self)
        await server.init()
        for side, use in (
            ("server", "SERVER_AUTH"),
            ("client", "CLIENT_AUTH"),
            ("other", "SERVER_AUTH"),
        ):
            files = self.keys / f"{side}.pem", self.keys / f"{side}.der"
            uses = [getattr(ExtendedKeyUsageOID, use)]
            await setup_self_signed_certificate(*files, f"urn:{side}", "127.0.0.1", uses, {})
        await server.load_certificate(self.keys / "server.der")
        await server.load_private_key(self.keys / "server.pem")
        server.set_endpoint("opc.tcp://127.0.0.1:0")
        self.space = await server.register_namespace("urn:plant")
        self.history = server.iserver.history_manager.storage
        self.history.max_history_data_response_size = 2
        await server.start()
        self.url = f"opc.tcp://127.0.0.1:{server.bserver.port}"

    def sensor(self, name, unit_id):
        async def add():
            named = ua.NodeId(name, self.space), ua.QualifiedName(name, self.space)
            node = self.nodes[name] = await self.server.nodes.objects.add_variable(*named, 0.0)
            await node.write_attribute(ua.AttributeIds.Historizing, ua.DataValue(True))
            await self.history.new_historized_node(node.nodeid, None)
            if unit_id:
                unit = ua.NodeId(f"{name}.unit", self.space), "0:EngineeringUnits"
                self.units[name] = await node.add_property(*unit, ua.EUInformation(UNITS, unit_id))

        self.call(add())
        return f"ns={self.space};s={name}"

    def read(self, name, minute, value, status=0):
        variant = ua.Variant(value, ua.VariantType.Float) if value else ua.Variant()
        moment = START + timedelta(minutes=minute)
        reading = ua.DataValue(variant, ua.StatusCode(status), SourceTimestamp=moment)
        self.call(self.history.save_node_value(self.nodes[name].nodeid, reading))


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    plant = Plant(loop, tmp_path_factory.mktemp("keys"))
    plant.call(plant.start())
    yield plant
    plant.call(plant.server.stop())
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


def declare(site, plant, nodes, **source):
    site.contract(FIELDS, source={"url": plant.url, "nodes": nodes, **source}, **CONNECTOR)


def test_history_comes_with_units_and_status_and_each_node_has_its_own_cursor(site, plant, pull):
    plant.sensor("slow", FAHRENHEIT)
    declare(site, plant, [plant.sensor("fast", CELSIUS), "nsu=urn:plant;s=slow"])
    for minute in range(5):
        plant.read("fast", minute, 21.3)
    plant.read("fast", 5, None, ua.StatusCodes.BadSensorFailure)
    plant.read("slow", 0, 68.0)
    assert pull()[0]["rows_read"] == 7
    assert pull()[0]["status"] == "skipped"
    plant.read("slow", 1, 77.0)
    assert pull()[0]["rows_read"] == 1
    assert site.rows("sensor", "temp") == [("fast", 21.3)] * 5 + [("slow", 20.0), ("slow", 25.0)]
    [reasons] = site.project.table("quarantine")["reasons"].to_list()
    assert [one["code"] for one in reasons] == ["bad_quality"]


def test_a_unit_that_changes_between_pulls_holds_the_delivery(site, plant, pull):
    declare(site, plant, plant.sensor("swapped", CELSIUS))
    plant.read("swapped", 0, 20.0)
    pull()
    plant.read("swapped", 1, 21.0)
    plant.call(plant.units["swapped"].write_value(ua.EUInformation(UNITS, FAHRENHEIT)))
    assert "unit_changed" in site.codes(pull(exit=1)[0])
    assert site.rows("temp") == [20.0]


def test_a_node_without_a_unit_needs_a_declared_one(site, plant, pull):
    declare(site, plant, plant.sensor("bare", None))
    plant.read("bare", 0, 20.0)
    assert "unknown_unit" in str(pull(exit=1))
    source = {"url": plant.url, "nodes": "ns=2;s=bare"}
    declared = {"temp": CONNECTOR["unit_declarations"]["temp"] | {"unit": CELSIUS}}
    site.contract(FIELDS, source=source, **CONNECTOR | {"unit_declarations": declared})
    pull()
    assert site.rows("temp") == [20.0]


def test_a_contract_must_listen_to_the_server_s_status_and_unit(site):
    source = {"url": "opc.tcp://127.0.0.1:1", "nodes": "i=1"}
    deaf = {"quality": {}, "unit_declarations": {"temp": "celsius"}}
    site.contract(FIELDS, source=source, **CONNECTOR | deaf)
    printed = site.cli("check", exit=2)
    assert "from_field: StatusCode" in printed
    assert "from_field: EngineeringUnits.UnitId" in printed


@pytest.mark.parametrize(
    ("node", "said"), [("ns=2;s=typo", "BadNodeId"), ("nsu=x;i=1", "urn:plant")]
)
def test_a_wrong_node_is_named(site, plant, failure, node, said):
    declare(site, plant, node)
    message = failure()
    assert node in message
    assert said in message


def test_a_secure_channel_trusts_only_the_declared_server(site, plant, pull, failure, monkeypatch):
    node = plant.sensor("guarded", CELSIUS)
    plant.read("guarded", 0, 20.0)
    own = {"certificate": f"{plant.keys}/client.der", "private_key": f"{plant.keys}/client.pem"}

    def sign_in(server, password, wait="60s"):
        monkeypatch.setenv("PASSWORD", password)
        security = own | {"server_certificate": f"{plant.keys}/{server}.der"}
        declare(
            site,
            plant,
            node,
            username="op",
            password="${PASSWORD}",
            security=security,
            timeout=wait,
        )

    sign_in("other", "sesame", "0.3s")
    failure()
    sign_in("server", "wrong")
    assert "BadUserAccessDenied" in failure()
    sign_in("server", "sesame")
    pull()
    assert site.rows("temp") == [20.0]
