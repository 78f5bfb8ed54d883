"""The colours: mid-tones, which can be read on both light and dark backgrounds.

Each style is written so that both rich and prompt_toolkit understand it.
"""

from tdsim.display.text import Style
from tdsim.explain.glossary import Tone

BLUE = "#0087d7"
GREEN = "#00875f"
GREY = "#808080"
ORANGE = "#d75f00"
PURPLE = "#af5fd7"
RED = "#d75f5f"
TEAL = "#008787"

HEADING = "bold"
QUIET = GREY
NULL = f"italic {GREY}"
FAILURE = f"bold {RED}"
HINT = ORANGE
PROMPT = f"bold {GREEN}"

STYLES = {
    Style.PLAIN: "",
    Style.STRONG: HEADING,
    Style.QUIET: QUIET,
    Style.NULL: NULL,
    Style.TITLE: f"bold {TEAL}",
    Style.HINT: HINT,
    Style.FAILURE: FAILURE,
    Style.GOOD: f"bold {GREEN}",
    Style.BAD: f"bold {ORANGE}",
    Style.KEYWORD: f"bold {BLUE}",
    Style.COMMAND: f"bold {PURPLE}",
    Style.BLUE: BLUE,
    Style.GREEN: GREEN,
    Style.ORANGE: ORANGE,
    Style.PURPLE: PURPLE,
    Style.RED: RED,
    Style.TEAL: TEAL,
}

PHRASES = {
    Tone.PLAIN: "",
    Tone.ASIDE: "",
    Tone.LIGHT: f"bold {GREEN}",
    Tone.HEAVY: f"bold {ORANGE}",
    Tone.MOVING: f"bold {PURPLE}",
    Tone.PROBLEM: FAILURE,
    Tone.SPOOL: BLUE,
    Tone.METHOD: HEADING,
}
