"""The legal rates of the currencies that the euro replaced: Regulation (EC) 2866/98."""

from dataclasses import dataclass
from datetime import date
from fractions import Fraction


@dataclass(frozen=True)
class FixedRate:
    since: date
    per_euro: Fraction


_BY_YEAR = {
    1999: {
        "ATS": "13.7603",
        "BEF": "40.3399",
        "DEM": "1.95583",
        "ESP": "166.386",
        "FIM": "5.94573",
        "FRF": "6.55957",
        "IEP": "0.787564",
        "ITL": "1936.27",
        "LUF": "40.3399",
        "NLG": "2.20371",
        "PTE": "200.482",
    },
    2001: {"GRD": "340.750"},
    2007: {"SIT": "239.640"},
    2008: {"CYP": "0.585274", "MTL": "0.429300"},
    2009: {"SKK": "30.1260"},
    2011: {"EEK": "15.6466"},
    2014: {"LVL": "0.702804"},
    2015: {"LTL": "3.45280"},
    2023: {"HRK": "7.53450"},
    2026: {"BGN": "1.95583"},
}

FIXED_RATES = {
    code: FixedRate(date(year, 1, 1), Fraction(rate))
    for year, rates in _BY_YEAR.items()
    for code, rate in rates.items()
}
ADOPTION_DAYS = tuple(date(year, 1, 1) for year in _BY_YEAR)


def quoted_as(code: str, day: date) -> tuple[str, Fraction]:
    """The currency whose rates serve `code` on that day, and the units of `code` in one of it."""
    fixed = FIXED_RATES.get(code)
    return ("EUR", fixed.per_euro) if fixed and fixed.since <= day else (code, Fraction(1))
