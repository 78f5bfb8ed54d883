"""Numbers as block characters."""

from math import ceil

from rich.text import Text

from tdsim.display.figures import Amounts, Bar, peaks
from tdsim.display.terminal import theme
from tdsim.insight.profiles import SKEWED

_HEIGHTS = "·▁▂▃▄▅▆▇█"
_SHADES = "·░▒▓█"
SHADES_KEY = " ".join(_SHADES[1:])


def bar(figure: Bar, longest: int) -> Text:
    """Not quite as tall as a line, so that bars stand apart. Anything above nothing shows."""
    if not (figure.share and longest):
        return Text()
    return Text("▇" * round(longest * figure.share) or "▏", theme.STYLES[figure.style])


def _cell(shapes: str, value: float, most: float, style: str) -> tuple[str, str]:
    if not value:
        return shapes[0], theme.QUIET
    return shapes[min(ceil((len(shapes) - 1) * value / most), len(shapes) - 1)], style


def _tone(value: float, values: Amounts) -> str:
    busy = values[values > 0]
    return theme.ORANGE if len(busy) > 1 and value > SKEWED * busy.mean() else theme.BLUE


def skyline(values: Amounts, cells: int) -> Text:
    """A tiny bar chart, with an AMP or a few neighbours in each cell."""
    shown = peaks(values, cells)
    return Text.assemble(
        *(_cell(_HEIGHTS, v, shown.max(), _tone(v, shown)) for v in shown.tolist())
    )


def shade(value: float, most: float, style: str, width: int = 1) -> Text:
    shape, tone = _cell(_SHADES, value, most, style)
    return Text(shape * width if value else shape.ljust(width), tone)
