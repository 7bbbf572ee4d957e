import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def without_plans(text):
    return re.sub(r"\bp[0-9a-f]{11}\b", "PLAN", text)


def test_the_page_on_history(site):
    [contract], [feed] = blocks("history.md", "yaml"), blocks("history.md", "csv")
    explained, differences, preview = map(without_plans, blocks("history.md", "text"))
    site.put("hypernorm.yaml", contract)
    site.put("feeds/march.csv", feed)
    site.run()
    assert without_plans(site.cli("explain", "feeds/march.csv", 1)) == explained
    for code in blocks("history.md", "python"):
        exec(code, {})
    site.put("hypernorm.yaml", contract.replace("gallons_us", "gallons_uk"))
    assert (site.cli("diff"), site.cli("replay")) == (differences, preview)


def test_the_page_on_testing(site):
    site.put("hypernorm.yaml", blocks("testing.md", "yaml")[0])
    assert [site.cli("test")] == blocks("testing.md", "text")
