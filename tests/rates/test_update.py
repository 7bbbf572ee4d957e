from datetime import date
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Event, Thread

import pytest

from hypernorm.errors import RatesError
from hypernorm.rates import RatesUpdate, download, update

RECENT, HISTORY = "/eurofxref-hist-90d.xml", "/eurofxref-hist.zip"
THURSDAY = {"2024-03-28": {"USD": "1.5"}}
TUESDAY = {"2024-04-02": {"USD": "2"}}


class Handler(BaseHTTPRequestHandler):
    """An answer is the body's bytes, or a function that answers for itself."""

    def do_GET(self):
        self.server.asked.append(self.path)
        answer = self.server.answers.get(self.path)
        if callable(answer):
            answer(self)
        else:
            self.reply(404 if answer is None else 200, answer or b"")

    def reply(self, status, body, headers=None):
        self.send_response(status)
        for name, value in (headers or {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.answers = [], {}
        server.url = f"http://127.0.0.1:{server.server_port}/"
        monkeypatch.setenv("HYPERNORM_ECB_URL", server.url)
        thread = Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


def test_the_short_file_is_enough_when_it_closes_the_gap(ecb, server):
    server.answers[RECENT] = ecb.xml(THURSDAY | TUESDAY)
    assert update(ecb.folder) == RatesUpdate(2, date(2024, 4, 2))
    saved = ecb.saved()
    assert update(ecb.folder) == RatesUpdate(0, date(2024, 4, 2))
    assert server.asked == [RECENT, RECENT]
    assert ecb.saved() == saved


def test_the_history_fills_an_older_hole(ecb, server, look_up):
    ecb.load(TUESDAY)
    server.answers[RECENT] = ecb.xml(TUESDAY)
    server.answers[HISTORY] = ecb.zipped(ecb.csv(THURSDAY | TUESDAY))
    assert update(ecb.folder) == RatesUpdate(1, date(2024, 4, 2))
    assert look_up(ecb.book(), "EUR USD", "2024-04-01")["outcome"] == 1.5


def test_the_argument_wins_over_the_environment_and_redirects_are_followed(ecb, server):
    server.answers["/mirror" + RECENT] = lambda handler: handler.reply(302, b"", {"Location": "/x"})
    server.answers["/x"] = ecb.xml(THURSDAY)
    assert update(ecb.folder, server.url + "mirror").days_added == 1


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (None, "404"),
        (b"<!DOCTYPE html><html>Maintenance</html>", "web page"),
        (lambda handler: handler.reply(200, b"Date,USD,\n", {"Content-Length": 99}), "cut off"),
    ],
)
def test_a_failed_download_saves_nothing(ecb, server, answer, words):
    server.answers = {RECENT: ecb.xml(TUESDAY), HISTORY: answer}
    with pytest.raises(RatesError, match=rf"hist\.zip: .*{words}"):
        update(ecb.folder)
    assert ecb.saved() == {}


@pytest.mark.parametrize(
    ("limit", "value", "words"), [("MAX_FILE_BYTES", 9, "larger"), ("TOTAL_SECONDS", -1, "timed")]
)
def test_limits(ecb, server, monkeypatch, limit, value, words):
    server.answers[RECENT] = ecb.xml(THURSDAY)
    monkeypatch.setattr(download, limit, value)
    with pytest.raises(RatesError, match=words):
        update(ecb.folder)


def test_a_silent_server_times_out(ecb, server, monkeypatch):
    given_up = Event()
    server.answers[RECENT] = lambda _: given_up.wait(10)
    monkeypatch.setattr(download, "SILENCE_SECONDS", 0.05)
    with pytest.raises(RatesError, match="timed out"):
        update(ecb.folder)
    given_up.set()


def test_offline_stops_a_request_and_a_redirect(ecb, server, monkeypatch):
    # The test's own server plays the remote host, so a broken guard reaches nothing else.
    monkeypatch.setattr(download, "is_loopback", lambda url: "/remote" not in url)
    server.answers[RECENT] = lambda handler: handler.reply(302, b"", {"Location": "/remote"})
    for url in (server.url + "remote", server.url):
        with pytest.raises(RatesError, match="HYPERNORM_OFFLINE"):
            update(ecb.folder, url)
    assert server.asked == [RECENT]


def test_which_hosts_are_loopback():
    hosts = ["127.0.0.1:80", "localhost", "[::1]", "rates.invalid", "127.0.0.1.invalid"]
    assert [host for host in hosts if download.is_loopback(f"http://{host}/")] == hosts[:3]


def test_a_file_address_points_to_import(ecb):
    with pytest.raises(RatesError, match="not an http"):
        update(ecb.folder, ecb.scratch.as_uri())
