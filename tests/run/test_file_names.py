import os

import pytest

FIELDS = {"id": {"type": "string"}, "n": {"type": "integer"}}
LATIN_1 = os.fsdecode(b"in/caf\xe9.csv")


@pytest.mark.parametrize("options", [{}, {"redact": ["email"]}, {"mode": "log"}])
def test_a_name_that_is_not_utf8_is_taken_once_and_shown_with_escapes(site, options):
    site.contract(FIELDS, **options)
    site.put(LATIN_1, "id,n,email\na,1,x\n")
    site.cli("run")
    site.cli("run")
    assert site.rows("id") == ["a"]
    assert site.rows("source", table="ledger") == [r"in/caf\xe9.csv"]
    assert "a,1" in site.cli("normalize", LATIN_1)


def test_a_log_with_such_a_name_is_followed_when_it_is_rotated(site):
    site.contract(FIELDS, mode="log", source="in/*.csv")
    site.put(LATIN_1, "id,n\na,1\n")
    site.cli("run")
    site.put(LATIN_1, "b,2\n", "ab").rename(f"{LATIN_1}.1")
    site.put(LATIN_1, "id,n\nc,3\n")
    site.cli("run")
    assert site.rows("id") == ["a", "b", "c"]
