"""A bar for each AMP."""

import numpy as np
import numpy.typing as npt

from tdsim.amps.rows import Ints
from tdsim.display.figures import Amounts, peaks
from tdsim.display.html.markup import Html, tag
from tdsim.insight.profiles import SKEWED, overload

_HEIGHT = 100
_LEAST = 4  # anything above nothing shows
_MOST_IN_A_SKYLINE = 32
_MOST_IN_A_STRIP = 64
_TICKS = 4


def _bars(amounts: Amounts, is_hot: npt.NDArray[np.bool_], label: str) -> Html:
    heights = np.maximum(np.rint(_HEIGHT * amounts / (amounts.max() or 1)), _LEAST).astype(int)
    gap = 0.1 if len(amounts) <= 64 else 0

    def path(kind: str, chosen: npt.NDArray[np.bool_]) -> Html:
        amps = np.flatnonzero(chosen & (amounts > 0))
        pairs = zip(amps.tolist(), heights[amps].tolist(), strict=True)
        outline = (f"M{amp + gap} {_HEIGHT}v-{h}h{1 - 2 * gap:g}v{h}z" for amp, h in pairs)
        return tag(f"path.{kind}", d="".join(outline))

    return tag(
        "svg.bars",
        tag("title", label),
        path("even", ~is_hot),
        path("hot", is_hot),
        viewBox=f"0 0 {len(amounts)} {_HEIGHT}",
        preserveAspectRatio="none",
        role="img",
    )


def skyline(seconds: Amounts) -> Html:
    shown = peaks(seconds, _MOST_IN_A_SKYLINE)
    is_hot = shown > SKEWED * seconds.sum() / max(np.count_nonzero(seconds), 1)
    return _bars(shown, is_hot, f"Busy time of each AMP. The busiest is AMP {seconds.argmax()}.")


def strip(amounts: Amounts, caption: str) -> Html:
    shown = peaks(amounts, _MOST_IN_A_STRIP)
    bars = _bars(shown, shown > SKEWED * shown[shown > 0].mean(), caption)
    return tag("p.strip", bars, tag("span.as-quiet", caption))


def chart(rows: Ints) -> Html:
    fullest = f"AMP {rows.argmax()} has the most rows, {rows.max():,}"
    share = tag("span.share", tag("span", "an even share"))
    ticks = (
        tag("span", f"AMP {amp}", style=f"left:{amp / len(rows):.2%}")
        for amp in (len(rows) * tick // _TICKS for tick in range(_TICKS))
    )
    bars = _bars(rows, rows > overload(rows), fullest)
    return tag(
        "figure.chart",
        tag("figcaption", f"Rows on each of {len(rows):,} AMPs. {fullest}."),
        tag("div.plot", bars, share, style=f"--share:{rows.mean() / rows.max():.2%}"),
        tag("div.ticks", ticks),
    )
