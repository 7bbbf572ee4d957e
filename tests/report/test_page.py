import html
import json
import os
import re
import shutil
import subprocess

import pytest

MARKUP = "<img src=x onerror=alert(1)></td><script>alert(2)</script>"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]
# The page runs no script, so it is measured from outside, in frames of two widths.
MEASURE = """
<iframe width=360 srcdoc="PAGE"></iframe><iframe width=1200 srcdoc="PAGE"></iframe>
<script>onload = () => {
  const measured = [...document.querySelectorAll("iframe")].map(({contentDocument: page}) => ({
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    charts: [...page.querySelectorAll("svg")].map(one => one.getBoundingClientRect().width),
    curves: [...page.querySelectorAll(".curves path:not(.rule)")].map(one => one.getTotalLength()),
    active: page.querySelectorAll("script, img, link, [src], [href]:not([href^='#'])").length,
    text: page.body.innerText,
  }));
  document.body.textContent = JSON.stringify(measured);
}</script>
"""


def page_of(site):
    site.cli("report")
    return (site.folder / "report.html").read_text("utf-8")


def section(page, name):
    """Its text, with one space between words."""
    markup = re.search(f'<section id="{name}">(.*?)</section>', page, re.DOTALL)[1]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


def with_a_rude_vendor(site):
    rows = (site.folder / "feeds/acme/2025-10.csv").read_text().replace("pending", MARKUP)
    lines = rows.splitlines()
    lines = [f"{lines[0]},{MARKUP}{'w' * 300}", *(f"{line},1" for line in lines[1:])]
    site.put("feeds/acme/<b>2025-12.csv", "\n".join(lines) + "\n")
    site.run()


def test_the_example(example):
    page = page_of(example)
    assert re.findall('<section id="(.*)">', page)[0] == "attention"
    assert "cargo_temp looks like fahrenheit" in section(page, "attention")
    assert "Held: feeds/acme/2025-11.csv acme 74.1" in section(page, "attention")
    assert "2025-10.csv dcec2ac28dd180a1 published 60 3.33% 100% 1.67%" in section(
        page, "connectors"
    )
    assert "1 bad_number acme revenue “pending”" in section(page, "quarantine")
    assert "insured boolean insured" in section(page, "fields")
    assert "not filled" in section(page, "fields")
    assert str(example.folder) not in page


def test_deliveries_are_pooled_by_their_rows(site):
    site.contract({"n": {"type": "float"}}, mode="append")
    site.put("in/a.csv", "n\n" + "".join(f"{n}\n" for n in range(301)))
    site.put("in/b.csv", "n\n" + "".join(f"{n}\n" for n in range(301, 401)))
    site.run()
    median = float(section(page_of(site), "distributions").split()[-1])
    assert median == pytest.approx(200, abs=2)


@pytest.mark.parametrize(
    "values", ["0", "7 7 7", "-1e308 1e308", "1e-300 1 1e300", "5e-324 1e-323", "1e15 1.000001e15"]
)
def test_any_numbers_can_be_drawn(site, values):
    site.contract({"n": {"type": "float"}})
    site.put("in/a.csv", "\n".join(["n", *values.split()]) + "\n")
    site.run()
    assert not re.search(r"\b(nan|inf)\b", page_of(site))


def test_the_page_does_not_grow_with_the_store(site):
    site.contract({"n": {"type": "integer"}}, mode="append")
    sizes = []
    for numbers in (range(120), range(120, 600)):
        for number in numbers:
            site.put(f"in/{number}.csv", f"n\n{10_000 + number}\n")
        site.run()
        sizes.append(len(page := page_of(site)))
    assert "600 deliveries, each bar the mean of 10" in section(page, "connectors")
    assert sizes[1] < sizes[0] + 500


def test_a_change_of_plan_is_marked(site):
    for name, nulls in (("a", "-"), ("b", "?")):
        site.contract({"n": {"type": "integer"}}, mode="append", null_values=[nulls])
        site.put(f"in/{name}.csv", f"n\n{ord(name)}\n")
        site.run()
    assert re.search("1 change of plan .* from in/b.csv on", section(page_of(site), "connectors"))


def test_conflicts_and_the_review_list(site):
    fields = {"name": {"type": "string", "on_conflict": "entity"}, "price": {"type": "float"}}
    mappings = {"name": "name", "price": "price"}
    site.write_contract(
        {
            "key": ["entity_id"],
            "entities": {"name": "name"},
            "gates": {"never_hold": ["suspected_unit"]},
            "canonical_fields": fields,
            "connectors": {v: {"source": f"{v}.csv", "field_mappings": mappings} for v in "ab"},
        }
    )
    assert "Nothing has been resolved yet" in section(page_of(site), "resolution")
    names = "Alder Birch Cedar Damson Elm Fir Ginkgo Hazel Ivy Juniper Kapok Larch"
    for vendor, factor, last in (("a", 1, "Northwind Traders"), ("b", 100, "Northwind")):
        rows = (f"{name},{n * factor}\n" for n, name in enumerate(names.split(), 1))
        site.put(f"{vendor}.csv", "name,price\n" + "".join(rows) + f"{last},\n")
    site.run()
    text = section(page_of(site), "resolution")
    assert "price flag 12 12" in text
    assert "price a and b 12 12" in text
    assert "steady disagreement" in text
    assert re.search("Are these the same.*Northwind.*Northwind", text)


def test_the_report_never_overwrites_another_kind_of_file(site):
    site.contract({"n": {"type": "integer"}})
    assert "ends in .html" in site.cli("report", "--to", "hypernorm.yaml", exit=2)


def test_vendors_text_stays_text(example):
    with_a_rude_vendor(example)
    page = page_of(example)
    assert MARKUP in section(page, "quarantine")
    assert MARKUP in section(page, "fields")
    assert not re.search("<img|<script|<b>2025", page)


@pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")
def test_in_a_browser_on_a_phone_and_a_desk(example, tmp_path_factory):
    with_a_rude_vendor(example)
    frames = example.folder / "frames.html"
    frames.write_text(
        "<meta charset=utf-8>" + MEASURE.replace("PAGE", html.escape(page_of(example)))
    )
    profile = f"--user-data-dir={tmp_path_factory.mktemp('chromium')}"
    command = [CHROMIUM, *FLAGS, profile, "--dump-dom", frames.as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    phone, desk = json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.DOTALL)[1]))
    for seen in (phone, desk):
        assert (seen["overflow"], seen["active"]) == (0, 0)
        assert min(seen["charts"]) > 100
        assert min(seen["curves"]) >= 100
        assert MARKUP in seen["text"]
