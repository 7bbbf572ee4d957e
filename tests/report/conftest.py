import os
import shutil
import time

import pytest


@pytest.fixture
def example(site):
    """The example project, after its sound deliveries and then its two suspect ones."""

    def run_at_rest(exit):
        for path in (site.folder / "feeds").rglob("*.*"):
            os.utime(path, (time.time() - 60,) * 2)
        site.run(exit=exit)

    site.cli("init", ".", "--example")
    run_at_rest(0)
    shutil.copytree(site.folder / "later", site.folder / "feeds", dirs_exist_ok=True)
    run_at_rest(1)
    return site
