"""OPC UA engineering units and status codes."""

import json
import re
from typing import Literal

from hypernorm.units import refusals
from hypernorm.units.catalog import Catalog
from hypernorm.units.opcua_codes import TABLE_VERSION, TOKEN_BY_CODE
from hypernorm.units.refusals import UnitError, quoted
from hypernorm.units.unit import Unit

__all__ = ["DEFAULT_NAMESPACE", "TABLE_VERSION", "Severity", "resolve_opcua", "severity"]

DEFAULT_NAMESPACE = "http://www.opcfoundation.org/UA/units/un/cefact"

Severity = Literal["good", "uncertain", "bad"]

# A unit id is the common code's ASCII bytes, read as one big-endian number.
_TOKEN_BY_ID = {int.from_bytes(code.encode()): token for code, token in TOKEN_BY_CODE.items()}
# The standard reserves the fourth value, and has clients treat it as Bad.
_SEVERITY_BY_TOP_BITS: tuple[Severity, ...] = ("good", "uncertain", "bad", "bad")
_STATUS_NAME = r"(?P<word>Good|Uncertain|Bad)_?[A-Z][A-Za-z0-9_]*"
_LONGEST_STATUS = 300


def resolve_opcua(
    namespace: str | None, unit_id: str, like: Unit, *, across_gauge: bool = False
) -> Unit:
    """The unit that an EUInformation means in the dimension of `like`, or a `UnitError`.

    >>> resolve_opcua(DEFAULT_NAMESPACE, "4604232", like=Catalog().resolve("K")).name
    'fahrenheit'
    """
    namespace = (namespace or "").strip()
    if namespace != DEFAULT_NAMESPACE:
        problem = f"{quoted(namespace)} is not known" if namespace else "is missing"
        raise UnitError(
            "unknown_unit",
            f"The OPC UA unit namespace {problem}, and each one numbers its units differently. "
            f'Only "{DEFAULT_NAMESPACE}" is supported.',
        )
    token = _TOKEN_BY_ID.get(_decimal(unit_id.strip()) or 0)
    if token is None:
        raise UnitError(
            "unknown_unit",
            f"{quoted(unit_id)} is not a supported OPC UA unit id. "
            "The id is the number in UnitId, such as 4408652 for celsius, and never a label.",
        )
    # Read without the field's help: the id alone has to settle the meaning.
    unit = Catalog().resolve(token)
    if not unit.fits(like, across_gauge):
        raise refusals.wrong_dimension(f"{unit_id.strip()} ({unit})", [unit], like)
    return unit.in_field_of(like)


def severity(status: str) -> Severity | None:
    """The severity of a status given as a number, a name or a JSON object. None: not a status.

    >>> severity("1152"), severity("Bad_SensorFailure"), severity('{"Code": 1083179008}')
    ('good', 'bad', 'uncertain')
    """
    text = status.strip()
    if len(text) > _LONGEST_STATUS:
        return None
    if text.startswith("{"):
        return _severity_of_object(text)
    return _severity_of_number(text) or _severity_of_name(text)


def _decimal(text: str) -> int | None:
    # A frame with gaps in a column of integers holds them as floats.
    match = re.fullmatch(r"([0-9]{1,10})(?:\.0+)?", text)
    return int(match[1]) if match else None


def _severity_of_number(text: str) -> Severity | None:
    code = int(text, 16) if re.fullmatch(r"0[xX][0-9a-fA-F]{1,8}", text) else _decimal(text)
    return None if code is None or code >> 32 else _SEVERITY_BY_TOP_BITS[code >> 30]


def _severity_of_name(text: str) -> Severity | None:
    match = re.fullmatch(_STATUS_NAME, text)
    word = (match["word"] if match else text).lower()
    return next((known for known in _SEVERITY_BY_TOP_BITS if known == word), None)


def _severity_of_object(text: str) -> Severity | None:
    try:
        fields = {key: value for key, value in json.loads(text).items() if value is not None}
    except ValueError:
        return None
    if "Code" in fields:
        return _severity_of_number(str(fields["Code"]))
    # Encoders leave out a Code of 0. An object that says anything else came from no such encoder.
    says_good = _severity_of_name(str(fields.pop("Symbol", "") or "Good")) == "good"
    return "good" if says_good and not fields else None
