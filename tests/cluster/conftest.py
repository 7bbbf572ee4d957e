import json
import subprocess
import sys
import time

import pytest
from distributed import Client

# Dask finds its own address by opening a socket towards a public one, which no test may do.
START = """
import sys, distributed.utils
distributed.utils._get_ip = lambda *_, **__: "127.0.0.1"
from importlib import import_module
import_module(f"distributed.cli.dask_{sys.argv.pop(1)}").main()
"""


class Cluster:
    """A scheduler and its workers, each a process on 127.0.0.1."""

    def __init__(self, folder):
        self._folder, self.processes = folder, []
        file = folder / "scheduler.json"
        self._start("scheduler", "--port", "0", "--scheduler-file", file)
        deadline = time.monotonic() + 120
        while not (file.exists() and file.read_text().endswith("}")):
            assert time.monotonic() < deadline, "the scheduler did not start"
            time.sleep(0.05)
        self.address = json.loads(file.read_text())["address"]
        self.client = Client(self.address, set_as_default=False)

    @property
    def workers(self):
        return [process for process in self.processes[1:] if process.poll() is None]

    def with_workers(self, count):
        for _ in range(count - len(self.workers)):
            self._start("worker", self.address, "--no-nanny", "--nthreads", "1")
        self.client.wait_for_workers(count, timeout=120)
        return self

    def tasks_done(self):
        return sum(self.client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    def _start(self, kind, *words):
        options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-c", START, kind, *options, *map(str, words)]
        self.processes.append(
            subprocess.Popen(command, cwd=self._folder, stderr=subprocess.DEVNULL)
        )


@pytest.fixture(scope="session")
def running_cluster(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("distributed.utils._get_ip", lambda *_, **__: "127.0.0.1")
        started = Cluster(tmp_path_factory.mktemp("cluster"))
        yield started
        started.client.close()
    for process in started.processes:
        process.kill()
        process.wait()


@pytest.fixture
def cluster(running_cluster):
    return running_cluster.with_workers(2)
