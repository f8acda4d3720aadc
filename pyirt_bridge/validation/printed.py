"""Numbers as journals print them."""

import dataclasses
import re
from decimal import Decimal

_SPELLINGS = str.maketrans("−–—‐‑⁻⁰¹²³⁴⁵⁶⁷⁸⁹[]≤≥", "------0123456789()<>", "*∗†‡")
_NOTHING = {"", "-", "--", ".", "na", "n/a", "nan"}
# A thin space groups thousands too. No group follows a leading zero: 0,702 is no 702.
_DIGITS = r"(?:(?:[1-9]\d{0,2}(?:[,\u2009\u202f]\d{3})+|\d+)(?:\.\d+)?|\.\d+)"
_NUMBER = rf"[-+]?{_DIGITS}(?:[eE](?:-\d{{1,3}}|\+?\d\d?))?%?"
_PAIR = rf"(?P<low>{_NUMBER}) ?(?:[,;-]|to) ?(?P<high>{_NUMBER})"
_FORMS = [
    re.compile(form)
    for form in (
        rf"(?P<value>{_NUMBER})",
        rf"(?P<before>[<>])=? ?(?P<value>{_NUMBER})",
        rf"(?P<value>{_NUMBER}) ?(?P<after>[<>])",
        rf"(?:(?P<value>{_NUMBER}) ?)?\((?P<spread>{_NUMBER})\)",
        rf"(?:(?P<value>{_NUMBER}) ?)?\({_PAIR}\)",
        rf"(?P<value>{_NUMBER}) ?\((?P<spread>{_NUMBER})\) ?\({_PAIR}\)",
        _PAIR,
    )
]
ROLES = ("value", "spread", "low", "high")


@dataclasses.dataclass(frozen=True)
class Printed:
    value: float
    rounding: float
    """Half a unit of the last printed digit."""
    relation: str = "="
    """Or "<" or ">", where the paper gives only a bound."""


def read_cell(text: str, decimal: str = ".") -> dict[str, Printed] | None:
    """A cell's numbers by their role in `ROLES`; empty for a blank, None if it cannot be read."""
    plain = re.sub(r"[^\S\u2009\u202f]+", " ", _powers_as_exponents(text).translate(_SPELLINGS))
    plain = re.sub(r"(?<!\d)[\u2009\u202f]|[\u2009\u202f](?!\d)", " ", plain)
    plain = re.sub(r"(?<=\() +| +(?=[ )])", "", plain).strip()
    if decimal == ",":
        plain = re.sub(r"[.,](?=\d)", lambda mark: "." if mark[0] == "," else ",", plain)
    if plain.casefold() in _NOTHING:
        return {}
    # A lone 33,0845 is a misprint or has a decimal comma; it is no interval.
    if re.fullmatch(r"[-+]?\d*,\d+", plain) and not _FORMS[0].fullmatch(plain):
        return None
    for form in _FORMS:
        if found := form.fullmatch(plain):
            parts = found.groupdict()
            relation = parts.get("before") or {"<": ">", ">": "<"}.get(parts.get("after", ""), "=")
            return {role: _number(parts[role], relation) for role in ROLES if parts.get(role)}
    return None


def _powers_as_exponents(text: str) -> str:
    """Also blanks other superscripts, which mark footnotes and must not pass for digits."""
    text = re.sub(r"\s*[×x·]\s*10(?:\^|(?=[-−–⁻⁰¹²³⁴-⁹]))", "e", text)
    return re.sub(r"(?<![e⁻⁰¹²³⁴-⁹])[⁰¹²³⁴-⁹]+|[ᵃᵇᶜᵈ]", "", text)


def _number(text: str, relation: str) -> Printed:
    number = Decimal(re.sub(r"[,%\u2009\u202f]", "", text)).scaleb(-2 if "%" in text else 0)
    rounding = float(Decimal(5).scaleb(int(number.as_tuple().exponent) - 1))
    return Printed(float(number), rounding if relation == "=" else 0.0, relation)
