import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

ENVELOPE = (
    '<Envelope xmlns="http://www.gesmes.org/xml/2002-08-01">'
    '<Cube xmlns="http://www.ecb.int/vocabulary/2002-08-01/eurofxref">{}</Cube></Envelope>'
)


@pytest.fixture
def ecb(tmp_path_factory, monkeypatch):
    """A stand-in for the ECB on the loopback address. `run` may fetch from it."""
    folder = tmp_path_factory.mktemp("ecb")
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

        def log_error(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder))
    threading.Thread(target=partial(server.serve_forever, 0.01), daemon=True).start()
    monkeypatch.setenv("HYPERNORM_ECB_URL", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.delenv("HYPERNORM_OFFLINE")

    def publish(dollars_by_day):
        days = (
            f'<Cube time="{day}"><Cube currency="USD" rate="{rate}"/></Cube>'
            for day, rate in dollars_by_day.items()
        )
        (folder / "eurofxref-hist-90d.xml").write_text(ENVELOPE.format("".join(days)))

    publish.requests = requests
    yield publish
    server.shutdown()
    server.server_close()
