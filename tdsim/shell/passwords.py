"""Reads what follows .LOGON, and keeps only the user's name. SQL's are in `syntax/passwords.py`."""

import re
from difflib import get_close_matches
from typing import NamedTuple

from tdsim.syntax.keywords import RESERVED

_LONE_WORD = re.compile(r"\n[^\S\n]*(?!\.[a-z]|--|/\*)(\S+)[^\S\n]*$", re.IGNORECASE | re.MULTILINE)
_USER = re.compile(r"""\s*(?:[^\s/,]*/\s*(?P<user>[^\s,;]+)|(?P<bare>[^\s/,]+)\s*,)""")


class Logon(NamedTuple):
    user: str
    end: int
    lacks: tuple[str, ...]  # the questions that BTEQ would go on to ask


def read_logon(script: str, start: int) -> Logon:
    """If the line has no password, BTEQ reads the next lines for one, and for a user."""
    end = script.find("\n", start) % (len(script) + 1)  # not found is the end of the script
    line = script[start:end]
    named = _USER.match(line)
    user = (named["user"] or named["bare"]) if named else ""
    lacks = ["UserId"] * (not user and "," not in line) + ["Password"] * ("," not in line)
    while lacks and (word := _LONE_WORD.match(script, end)):
        if word[1].rstrip(";").upper() in RESERVED:
            break
        if lacks.pop(0) == "UserId":
            user, comma, _ = word[1].partition(",")
            lacks = [] if comma else lacks
        end = word.end()
    return Logon(user, end, tuple(lacks))


def is_misspelt_logon(name: str) -> bool:
    """For a command that does not exist, such as .login, whose argument may be as secret."""
    return bool(get_close_matches(name, ["logon", "connect"], cutoff=0.75))
