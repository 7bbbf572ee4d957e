import shutil


def test_the_example_passes_its_tests_and_then_catches_fahrenheit(site):
    site.cli("init", ".", "--example")
    assert "No example would notice" not in site.cli("test")
    site.cli("run")
    shutil.copytree("later", "feeds", dirs_exist_ok=True, copy_function=shutil.copy2)
    text = site.cli("run", exit=1)
    assert "cargo_temp looks like fahrenheit" in text
    assert '"Umsatz netto": revenue' in text
