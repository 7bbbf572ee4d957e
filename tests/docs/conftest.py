import re
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    before: str
    after: str


class Page:
    def __init__(self, name):
        self.path = ROOT / name
        self.text = self.path.read_text(encoding="utf-8")
        self.prose = FENCE.sub("", self.text)

    def blocks(self, *languages):
        """Each fenced block, with the prose on either side of it."""
        parts = FENCE.split(self.text)
        blocks = (
            Block(parts[at + 2], parts[at + 3], parts[at], parts[at + 4])
            for at in range(0, len(parts) - 1, 4)
        )
        return [block for block in blocks if block.language in languages]


NAMES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]


@pytest.fixture(params=NAMES)
def page(request):
    return Page(request.param)


@pytest.fixture(scope="session")
def pages():
    return {name: Page(name) for name in NAMES}
