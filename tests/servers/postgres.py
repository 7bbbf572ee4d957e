"""A real PostgreSQL on 127.0.0.1, in a folder of its own.

A conftest.py takes the fixtures by importing `postgres` and `postgres_server`.
"""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest

# It has to be escaped in a URL, and is easy to look for in output.
PASSWORD = "s3cr3t/p@ss"
_numbers = itertools.count(1)


@dataclass(frozen=True)
class Database:
    port: int
    name: str = "postgres"
    user: str = "tester"
    password: str = PASSWORD

    @property
    def url(self):
        login = f"{self.user}:{quote(self.password, safe='')}"
        return f"postgresql://{login}@127.0.0.1:{self.port}/{self.name}"

    def connect(self):
        return psycopg.connect(self.url, autocommit=True, client_encoding="utf8")

    def sql(self, statement, parameters=None):
        """Runs a statement, and gives its rows if it has any."""
        with self.connect() as connection:
            cursor = connection.execute(statement, parameters)
            return cursor.fetchall() if cursor.description else None

    def new_database(self, options=""):
        name = f"test_{next(_numbers)}"
        self.sql(f"CREATE DATABASE {name} {options}")
        return replace(self, name=name)


def find_programs():
    """The folder of the server's programs. Debian keeps it off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = shutil.which("initdb") or (debian[-1] if debian else None)
    return Path(initdb).resolve().parent if initdb else None


@contextmanager
def running_postgres(programs, *, durable=False):
    # PostgreSQL refuses to run as root.
    owner = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="hypernorm-postgres-") as folder:
        data, password = Path(folder, "data"), Path(folder, "password")
        password.write_text(PASSWORD)
        for path in (folder, password) if owner else ():
            shutil.chown(path, owner)

        def call(program, *words):
            command = [programs / program, "-D", data, *words]
            done = subprocess.run(command, user=owner, cwd=folder, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr

        login = ("-U", Database.user, "--pwfile", password, "--auth", "scram-sha-256")
        call("initdb", *login, "--encoding", "UTF8", "--locale", "C", "--no-sync")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        with (data / "postgresql.conf").open("a") as settings:
            settings.write(
                f"listen_addresses = '127.0.0.1'\nport = {port}\nunix_socket_directories = ''\n"
                f"fsync = {'on' if durable else 'off'}\n"
            )
        call("pg_ctl", "start", "--wait", "--log", Path(folder, "log"))
        try:
            yield Database(port)
        finally:
            call("pg_ctl", "stop", "--wait", "--mode", "immediate")


@pytest.fixture(scope="session")
def postgres_server():
    if (programs := find_programs()) is None:
        must_run = os.environ.get("HYPERNORM_TEST_NO_SKIPS") == "1"
        (pytest.fail if must_run else pytest.skip)(
            "PostgreSQL is not installed: there is no initdb. On Debian: apt-get install postgresql"
        )
    with running_postgres(programs) as server:
        yield server


@pytest.fixture
def postgres(postgres_server):
    """An empty database."""
    database = postgres_server.new_database()
    yield database
    postgres_server.sql(f"DROP DATABASE {database.name} WITH (FORCE)")
