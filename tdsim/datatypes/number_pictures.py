"""The FORMAT phrases of numbers: how one is shown, and how text is read as one."""

import re
from decimal import Decimal
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from tdsim.dataclass import dataclass
from tdsim.datatypes.arrays import TEXT, map_distinct
from tdsim.datatypes.exact import UNROUNDED, unscaled
from tdsim.datatypes.format_phrases import INVALID_FORMAT, expanded, invalid_format

_WIDEST = 255

# L, C and N are the currency's sign, code and name, as on a system set up for the United States.
# O, U and A are those of its second currency.
_CURRENCIES = {
    **dict.fromkeys("LO", "$"),
    **dict.fromkeys("CU", "USD"),
    **dict.fromkeys("NA", "US Dollars"),
    **{sign: sign for sign in "$£¥¤€"},
}
_MONEY = "".join(_CURRENCIES)

# S lays the sign over the last digit, as on a punched card: 12C is 123, and 12L is -123.
_ZONED = {False: "{ABCDEFGHI", True: "}JKLMNOPQR"}  # by whether the number is negative

_PICTURE = re.compile(
    rf"""
    (?P<fixed> (?: [-+{_MONEY}] B* ){{0,2}}? )
    (?P<floating> (?P<symbol>[-+{_MONEY}]) (?:,?(?P=symbol))+ )?
    (?P<whole> (?: [9Z,B/:%] (?: [9Z,B/:%] | -(?=[9Z]) )* )? )
    (?P<point> [.V]? ) (?P<fraction> (?<=[.V]) (?: [9Z] | [B/:%](?=[9Z]) )* )?
    (?: E (?P<exponent> [-+]?9+ ) )?
    (?P<suffix> S | (?: B*[-+%{_MONEY}] ){{0,3}} B* )
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class NumberPicture:
    """'-$$,$$9.99' has the fixed sign '-', the floating '$', and 'Z,ZZ9' for the whole part."""

    fixed: str
    floating: str
    whole: str
    point: str
    fraction: str
    exponent: str
    suffix: str

    @property
    def digits(self) -> int:
        return _digit_count(self.whole)

    @property
    def places(self) -> int:
        return _digit_count(self.fraction)

    @property
    def implied_places(self) -> int:
        """The digits after a V, which stands for a point that is not written."""
        return 0 if self.point else self.places

    @property
    def width(self) -> int:
        symbols = _symbols(self.fixed + self.floating + self.suffix, negative=False)
        exponent = self.exponent and f"E{self.exponent}"
        return len(symbols + self.whole + self.point + self.fraction + exponent)

    def show(self, number: Decimal) -> str:
        power = number.adjusted() + 1 - self.digits if self.exponent and number else 0
        rounded = unscaled(UNROUNDED.scaleb(number, -power), self.places)
        if self.exponent and abs(rounded) == 10 ** (self.digits + self.places):
            rounded, power = rounded // 10, power + 1
        whole, fraction = divmod(abs(rounded), 10**self.places)
        if whole >= 10**self.digits:
            return "*" * self.width

        negative, digits = rounded < 0, iter(str(fraction).zfill(self.places))
        tail = self.point + "".join(
            next(digits) if letter in "9Z" else letter.replace("B", " ") for letter in self.fraction
        )
        if self.exponent:
            sign = self.exponent.rstrip("9")
            power_digits = str(abs(power)).zfill(self.exponent.count("9"))
            tail += "E" + _symbols(sign, power < 0) + power_digits
        floating = _symbols(self.floating, negative)
        body = (floating + self._whole_part(whole)).rjust(len(floating) + len(self.whole))
        text = _symbols(self.fixed, negative) + body + tail + _symbols(self.suffix, negative)
        if self.suffix == "S":
            text = text[:-1] + _ZONED[negative][abs(rounded) % 10]
        return text if len(text) == self.width else "*" * self.width

    def _whole_part(self, whole: int) -> str:
        """Leading zeros, and the commas among them, are blanks; these are then left off."""
        digits = iter(str(whole).zfill(self.digits))
        shown, has_begun = "", False
        for letter in self.whole:
            if letter in "9Z":
                digit = next(digits)
                has_begun = has_begun or letter == "9" or digit != "0"
                shown += digit if has_begun else " "
            else:
                shown += " " if letter == "B" or (letter in ",-" and not has_begun) else letter
        return shown.lstrip() or ("0" if self.digits and self.point and not self.places else "")


def _digit_count(letters: str) -> int:
    return letters.count("9") + letters.count("Z")


def _symbols(letters: str, negative: bool) -> str:
    shown = {**_CURRENCIES, "B": " ", "S": "", **({"+": "-"} if negative else {"-": " "})}
    return "".join(shown.get(letter, letter) for letter in letters)


def _grouped(letters: str) -> str:
    """With a comma between every three places of the whole part, as a leading G asks."""

    def with_commas(match: re.Match[str]) -> str:
        return match[1] + re.sub(r"(?<=.)(?=(?:...)+$)", ",", match[2])

    return re.sub(rf"^([-+]?[{_MONEY}]B*|[-+]?)([-+{_MONEY}]*[9Z]*)", with_commas, letters)


@lru_cache(maxsize=256)
def number_picture(phrase: str, whole_digits: int = 0, scale: int = 0) -> NumberPicture:
    letters = phrase.upper().replace("(I)", f"({whole_digits})").replace("(F)", f"({scale})")
    letters = expanded(letters).replace("D", ".").replace("L", "$")
    if letters.startswith("G"):
        letters = _grouped(letters[1:])
    match = _PICTURE.fullmatch(letters) if len(letters) <= _WIDEST else None
    if match:
        parts = match.groupdict("")
        # The first of a run of floating symbols holds the symbol; the others can hold digits.
        whole = re.sub("[^,]", "Z", parts["floating"][1:]) + parts["whole"]
        picture = NumberPicture(
            fixed=parts["fixed"],
            floating=parts["symbol"],
            whole=whole,
            point=parts["point"].replace("V", ""),
            fraction=parts["fraction"],
            exponent=parts["exponent"],
            suffix=parts["suffix"],
        )
        currencies = [
            each for each in picture.fixed + picture.floating + picture.suffix if each in _MONEY
        ]
        is_zoned_well = picture.suffix != "S" or re.fullmatch("9*V?9+S", letters)
        if picture.digits + picture.places and len(set(currencies)) <= 1 and is_zoned_well:
            return picture
    raise invalid_format(phrase, "a number", "-ZZZ,ZZ9.99")


def require_letters_that_agree(phrase: str) -> None:
    """G and D take their marks from the locale, so the phrase cannot also spell marks out."""
    letters = expanded(phrase.upper().replace("(I)", "").replace("(F)", ""))
    if re.search("[GD]", letters) and (clash := re.search("[,./:]", letters)):
        hint = f"'{clash[0]}' does not go with G or D. Write 'GZZZZZ9D99' or 'ZZZ,ZZ9.99'."
        raise INVALID_FORMAT(phrase, hint=hint)
    if re.search("[GDE]", letters) and re.search("[9Z][%B]+[9ZDE]", letters):
        raise INVALID_FORMAT(phrase, hint="With G, D or E, no % or B may stand between digits.")


# Reading

PLAIN_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?$"

_HYPHENATED = r"^([\d,/:%]*\d-)+\d[\d,/:%]*$"  # 1-2-3 is 123, but -1-2 and 1-2.3 are not numbers

# Each is a pattern and what replaces it.
_EDITING = (
    (r"^([^$]*)\$([^$]*)$", r"\1\2"),  # one currency sign
    ("[,/:%]", ""),
    (r"^([-+]) +", r"\1"),
    (r"^([\d.]+)([-+])$", r"\2\1"),  # the sign may come last
    (r"([eE]) (\d)", r"\1\2"),
    (r"^[-+]?\.?([eE][-+]?\d+)?$", "0"),  # no digits at all
)


def plain_numbers(array: pa.Array, picture: NumberPicture | None) -> pa.Array:
    """Text with its editing taken out. What then does not match PLAIN_NUMBER is not a number."""
    text = pc.ascii_trim(array, " ")
    if picture:
        text = map_distinct(text, lambda each: _unedited(each, picture), TEXT)
    is_hyphenated = pc.match_substring_regex(text, _HYPHENATED)
    text = pc.if_else(is_hyphenated, pc.replace_substring(text, "-", ""), text)
    for pattern, replacement in _EDITING:
        text = pc.replace_substring_regex(text, pattern, replacement)
    if picture and picture.implied_places:
        text = pc.replace_substring_regex(text, r"^([-+]?\d+)$", rf"\1E-{picture.implied_places}")
    return text


def _unedited(text: str, picture: NumberPicture) -> str:
    """Without what only this picture allows: its own currency, and a sign over the last digit."""
    for letter in picture.fixed + picture.floating + picture.suffix:
        if letter in _CURRENCIES:
            return re.sub(f" *{re.escape(_CURRENCIES[letter])} *", "$", text)
    for negative, zones in _ZONED.items() if picture.suffix == "S" and text else ():
        if text[-1] in zones:
            return "-" * negative + text[:-1] + str(zones.index(text[-1]))
    return text
