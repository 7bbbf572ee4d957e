"""Currency codes and signs."""

from dataclasses import dataclass
from fractions import Fraction

# ISO 4217 by minor digits. Importing the iso4217 package would add 25 ms to every run, so the
# list is written out and a test compares the two. XXX and XTS are not money.
_CURRENT = {
    0: "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF",
    2: """
        AED AFN ALL AMD AOA ARS AUD AWG AZN BAM BBD BDT BMD BND BOB BOV BRL BSD BTN BWP BYN BZD
        CAD CDF CHE CHF CHW CNY COP COU CRC CUP CVE CZK DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP
        GEL GHS GIP GMD GTQ GYD HKD HNL HTG HUF IDR ILS INR IRR JMD KES KGS KHR KPW KYD KZT LAK
        LBP LKR LRD LSL MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MXV MYR MZN NAD NGN NIO
        NOK NPR NZD PAB PEN PGK PHP PKR PLN QAR RON RSD RUB SAR SBD SCR SDG SEK SGD SHP SLE SOS
        SRD SSP STN SVC SYP SZL THB TJS TMT TOP TRY TTD TWD TZS UAH USD USN UYU UZS VED VES WST
        XAD XCD XCG YER ZAR ZMW ZWG
    """,
    3: "BHD IQD JOD KWD LYD OMR TND",
    4: "CLF UYW",
    None: "XAG XAU XBA XBB XBC XBD XDR XPD XPT XSU XUA",
}
# Withdrawn codes that have an ECB rate or a fixed euro rate, and the offshore yuan.
_OUTSIDE_ISO = {
    0: "BEF ESP GRD ITL LUF PTE ROL TRL",
    2: "ATS BGN CNH CYP DEM EEK FIM FRF HRK IEP LTL LVL MTL NLG SIT SKK",
}
_HUNDREDTHS = {"GBp": "GBP", "GBX": "GBP", "ZAC": "ZAR", "ILA": "ILS"}

_CODES_BY_SIGN = {
    "$": """
        ARS AUD BBD BMD BND BSD BZD CAD CLP COP CUP DOP FJD GYD HKD JMD KYD LRD MXN NAD NZD SBD
        SGD SRD TTD TWD USD UYU XCD
    """,
    "£": "EGP FKP GBP GIP SHP SSP SYP",
    "¥": "CNH CNY JPY",
    "￥": "CNH CNY JPY",
    "元": "CNH CNY TWD",
    "₩": "KPW KRW",
    "₡": "CRC SVC",
    "₨": "INR LKR MUR NPR PKR SCR",
    "Rs": "INR LKR MUR NPR PKR SCR",
    "Rs.": "INR LKR MUR NPR PKR SCR",
    "kr": "DKK EEK ISK NOK SEK",
    "kr.": "DKK EEK ISK NOK SEK",
    "C$": "CAD NIO",
    "€": "EUR",
    "₹": "INR",
    "₪": "ILS",
    "₺": "TRY",
    "₽": "RUB",
    "₴": "UAH",
    "₫": "VND",
    "₦": "NGN",
    "฿": "THB",
    "₱": "PHP",
    "₸": "KZT",
    "₾": "GEL",
    "₼": "AZN",
    "₮": "MNT",
    "₲": "PYG",
    "₵": "GHS",
    "₭": "LAK",
    "֏": "AMD",
    "円": "JPY",
    "zł": "PLN",
    "Kč": "CZK",
    "US$": "USD",
    "A$": "AUD",
    "AU$": "AUD",
    "CA$": "CAD",
    "HK$": "HKD",
    "MX$": "MXN",
    "NT$": "TWD",
    "NZ$": "NZD",
    "R$": "BRL",
    "S$": "SGD",
    "DM": "DEM",
    "Fr.": "CHF",
    "Ft": "HUF",
    "lei": "MDL RON",
    "R": "ZAR",
    "RM": "MYR",
    "Rp": "IDR",
    "TL": "TRY",
}


@dataclass(frozen=True)
class Currency:
    """An amount times `scale` is an amount in `code`, the currency that rates are quoted for.

    `minor_digits` is None where ISO defines no minor unit, as for gold. It is 0 for a sub-unit
    such as pence, which is the minor unit already.
    """

    code: str
    minor_digits: int | None
    scale: Fraction = Fraction(1)

    @property
    def name(self) -> str:
        """One spelling for each, which `find_currency` reads back."""
        names = {main_unit: name for name, main_unit in _HUNDREDTHS.items()}
        return self.code if self.scale == 1 else names[self.code]


_MINOR_DIGITS = {
    code: digits
    for digits, codes in (*_CURRENT.items(), *_OUTSIDE_ISO.items())
    for code in codes.split()
}
# Plain letters are left out: on their own, "Ft" may be feet and "R" degrees Rankine.
_CODE_BY_UNIQUE_SIGN = {
    sign.upper(): codes
    for sign, codes in _CODES_BY_SIGN.items()
    if codes in _MINOR_DIGITS and not (sign.isascii() and sign.rstrip(".").isalpha())
}


def find_currency(token: str) -> Currency | None:
    """The currency that a code or sign names, or None if it names none or several.

    >>> find_currency("gbp").scale, find_currency("GBp").scale
    (Fraction(1, 1), Fraction(1, 100))
    """
    written = token.strip()
    upper = written.upper()
    # The spelling as written comes first: only letter case tells GBp from GBP.
    if main_unit := _HUNDREDTHS.get(written) or _HUNDREDTHS.get(upper):
        return Currency(main_unit, 0, Fraction(1, 100))
    code = _CODE_BY_UNIQUE_SIGN.get(upper, upper)
    return Currency(code, _MINOR_DIGITS[code]) if code in _MINOR_DIGITS else None


def signs_of(code: str) -> tuple[str, ...]:
    """The signs that may stand beside an amount in the currency with this ISO code."""
    return tuple(sign for sign, codes in _CODES_BY_SIGN.items() if code.upper() in codes.split())
