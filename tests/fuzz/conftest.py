"""Each test draws its cases from fixed seeds. FUZZ_SEEDS=500 makes a longer search."""

import os
import random

import pytest


@pytest.fixture(params=range(int(os.environ.get("FUZZ_SEEDS", "3"))))
def chance(request):
    return random.Random(request.param)


@pytest.fixture
def normalize(tmp_path, project_for):
    """A file's values of the field `v` by row, with None for a quarantined row."""

    def values(content, field, **connector):
        (path := tmp_path / "feed.csv").write_bytes(content.encode())
        result = project_for({"v": field}, **connector).normalize(path)
        found = dict(result.accepted.select("_row", "v").rows())
        found |= dict.fromkeys(result.quarantined["_row"])
        return [found[row] for row in sorted(found)]

    return values
