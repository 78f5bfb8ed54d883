"""The format models of TO_CHAR and TO_NUMBER, which have Oracle's letters and not FORMAT's."""

import re
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache

from tdsim.dataclass import dataclass
from tdsim.datatypes.exact import UNROUNDED
from tdsim.errors import NOT_SIMULATED
from tdsim.expressions.kernels.strings import LIBRARY_ERROR

_LONGEST_MODEL = 128
_MODEL = r"""(?x)
    (?P<compact> FM )? (?P<leading> S )? (?P<blank> B )? (?P<currency> [$LUC] )?
    (?: (?P<hexadecimal> 0*X+ )
      | (?P<whole> [09][09,]* )? (?: (?P<point> [.V] ) (?P<fraction> [09]* ) )?
        (?P<exponent> EEEE )? )
    (?P<unit> [LUC] )? (?P<trailing> S|MI|PR )?
"""
# What each letter stands for, unless the third argument names its setting.
_LOCALE = {"": "", "$": "$", "L": "$", "U": "$", "C": "USD", "DG": ".,"}
_SETTINGS = {"CURRENCY": "L", "DUAL_CURRENCY": "U", "ISO_CURRENCY": "C", "NUMERIC_CHARACTERS": "DG"}
_SETTING = rf"(?i) *NLS_({'|'.join(_SETTINGS)}) *= *'([^']{{1,10}})' *"
# What stands before and after a number that is not negative, and one that is.
_SIGNS = {
    ("", ""): ((" ", ""), ("-", "")),
    ("S", ""): (("+", ""), ("-", "")),
    ("", "S"): (("", "+"), ("", "-")),
    ("", "MI"): (("", " "), ("", "-")),
    ("", "PR"): ((" ", " "), ("<", ">")),
}


def shortest(number: Decimal) -> str:
    """With no model, there are no zeros that could be left out: 0.50 is .5."""
    plain = f"{UNROUNDED.normalize(number):f}"
    if len(plain) > 64:
        return f"{UNROUNDED.normalize(number):E}"
    return re.sub(r"^(-?)0\.", r"\1.", plain)


def _rounded(number: Decimal, places: int) -> int:
    return int(UNROUNDED.scaleb(number.copy_abs(), places).to_integral_value(ROUND_HALF_UP))


@dataclass(frozen=True)
class NumberModel:
    compact: str  # FM: no padding
    leading: str
    blank: str  # B: zero shows as nothing
    currency: str
    hexadecimal: str
    whole: str
    point: str
    fraction: str
    exponent: str
    unit: str  # a currency that follows the digits
    trailing: str
    marks: str  # the point, and what separates groups of digits

    @property
    def width(self) -> int:
        digits = self.hexadecimal + self.whole + self.point.strip("V") + self.fraction
        signs = "".join(_SIGNS[self.leading, self.trailing][1])
        money = self.currency + self.unit
        return len(digits + signs + money) + (5 if self.exponent else 0)

    def show(self, number: Decimal) -> str:
        digits = self._hexadecimal(number) if self.hexadecimal else self._digits(number)
        if digits is None:
            return "#" * self.width
        before, after = _SIGNS[self.leading, self.trailing][number < 0]
        local = digits.translate(str.maketrans(".,", self.marks))
        text = before + self.currency + local + self.unit + after
        if self.blank and not digits.strip("0.,"):
            text = ""
        return text.strip() if self.compact else text.rjust(self.width)

    def _hexadecimal(self, number: Decimal) -> str | None:
        digits = format(_rounded(number, 0), self.hexadecimal[-1])
        if number < 0 or len(digits) > len(self.hexadecimal):
            return None
        return digits.zfill(len(self.hexadecimal)) if self.hexadecimal[0] == "0" else digits

    def _digits(self, number: Decimal) -> str | None:
        """None if they do not fit."""
        places, power = len(self.fraction), number.adjusted() if self.exponent and number else 0
        rounded = _rounded(number, places - power)
        if self.exponent and rounded == 10 ** (places + 1):
            rounded, power = rounded // 10, power + 1
        slots = self.whole
        if self.point == "V":  # shifts the digits, and shows no point
            slots, places = slots + self.fraction, 0
        whole, fraction = divmod(rounded, 10**places)
        digits = list(str(whole) if whole or not places or self.exponent else "")
        text, zeros_from = "", slots.find("0") if "0" in slots else len(slots)
        for at in reversed(range(len(slots))):
            if digits or at >= zeros_from:
                text = ("," if slots[at] == "," else digits.pop() if digits else "0") + text
        if digits:
            return None
        if self.point == ".":
            tail = str(fraction).zfill(places) if places else ""
            if self.compact:
                tail = tail.rstrip("0").ljust(len(self.fraction.rstrip("9")), "0")
            text = f"{text}.{tail}" if text or tail else "0."
        return text + (f"E{power:+03}" if self.exponent else "")

    def read(self, text: str) -> Decimal | None:
        """None if the text has digits or marks that the model has no place for."""
        text = text.strip(" ").upper()
        if self.hexadecimal:
            fits = re.fullmatch(f"[0-9A-F]{{1,{len(self.hexadecimal)}}}", text)
            return Decimal(int(text, 16)) if fits else None
        whole, (point, group) = "", map(re.escape, self.marks)
        for slot in self.whole:
            whole = f"(?:{whole}{group if slot == ',' else '[0-9]'})?"
        fraction = rf"(?:{point}[0-9]{{0,{len(self.fraction)}}})?" if self.point == "." else ""
        exponent = "E[-+]?[0-9]{1,3}" if self.exponent else ""
        number = rf"(?={point}?[0-9])({whole}{fraction}{exponent})"
        money = re.escape(self.currency.upper()) + number + re.escape(self.unit.upper())
        for sign, marks in zip(("", "-"), _SIGNS[self.leading, self.trailing], strict=True):
            before, after = (re.escape(mark.strip()) for mark in marks)
            if match := re.fullmatch(before + money + after, text):
                return Decimal(
                    sign + match[1].replace(self.marks[1], "").replace(self.marks[0], ".")
                )
        return None


def _locale(nls: str) -> dict[str, str]:
    given = {_SETTINGS[name.upper()]: value for name, value in re.findall(_SETTING, nls)}
    locale = _LOCALE | given
    if re.sub(_SETTING, "", nls).strip() or not re.fullmatch(
        r"([^-+<>\w])(?!\1)[^-+<>\w]", locale["DG"]
    ):
        hint = "It looks like 'NLS_NUMERIC_CHARACTERS = '',.'' NLS_CURRENCY = ''€'''."
        raise LIBRARY_ERROR(f"'{nls[:40]}' is not a valid NLS parameter.", hint=hint)
    return locale


@lru_cache(maxsize=256)
def number_model(model: str, nls: str = "") -> NumberModel:
    letters = model.upper().translate(str.maketrans("GD", ",."))
    if re.fullmatch("(FM)?(RN|TM[9E]?)", letters):
        raise NOT_SIMULATED(f"the number format {letters}")
    match = re.fullmatch(_MODEL, letters) if len(letters) <= _LONGEST_MODEL else None
    parts = match.groupdict("") if match else {}
    has_digits = any(parts.get(part) for part in ("hexadecimal", "whole", "fraction"))
    if not has_digits or (parts["leading"] and parts["trailing"]):
        hint = "A model looks like 'FM9,990.00'."
        raise LIBRARY_ERROR(f"'{model[:40]}' is not a valid number format.", hint=hint)
    if "x" in model:
        parts["hexadecimal"] = parts["hexadecimal"].lower()
    locale = _locale(nls)
    parts |= {name: locale[parts[name]] for name in ("currency", "unit")}
    return NumberModel(**parts, marks=locale["DG"] if re.search("[DGdg]", model) else ".,")
