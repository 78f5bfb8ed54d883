"""Takes passwords out of text, so that nothing shows or saves one. tdsim never checks them.

They are found by tokens, so an ordinary string is left whole whatever it says. A masked statement
does what the original does: it runs, or it fails at the same token.

    CREATE USER u AS PERM = 0, PASSWORD = s3cret      ... PASSWORD = hidden
    CREATE USER u AS PERM = 0, PASSWORD = s3cr@t      ... PASSWORD = ***
    EXECUTE IMMEDIATE 'MODIFY USER u AS PASSWORD = s3cret'     ... PASSWORD = hidden'
    INSERT INTO t VALUES ('password=required')        is left as it is
"""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from tdsim.syntax.keywords import RESERVED
from tdsim.syntax.tokens import Kind, Token, tokenize

HIDDEN = "hidden"
_MALFORMED = "***"  # which the parser refuses, as it would what this stands for

# Text without one of these words need not be read.
MENTION = re.compile(r"password|authorization|session_token|identified|log(?:on|in|data)", re.I)

_QUOTED = (Kind.STRING, Kind.QUOTED_NAME, Kind.PREFIXED_STRING, Kind.HEX_STRING, Kind.UNCLOSED)
_DEFINING = ("CREATE", "REPLACE", "MODIFY", "ALTER")
_NAMES = (Kind.WORD, Kind.QUOTED_NAME)
_DEFINES_USER = re.compile(rf"'\s*(?:{'|'.join(_DEFINING)})\s+(?:USER|AUTHORIZATION)\b", re.I)
_LOGON_STRING = re.compile(r"[^\S\n]+\w[\w.:-]*/(?!\*)[^\s,]+[^\S\n]*,")  # host/user,

# Prose has no tokens to go by, since its apostrophes open no strings.
_IN_PROSE = re.compile(
    r"""
      (?P<ordinary> (?<!\w) '[^'\n]*' (?!\w) )
    | (?P<lead> \b (?: PASSWORD [ \t]*= | AUTHORIZATION [ \t]*[=(] (?=[ \t]*')
                     | (?: PASSWORD | SESSION_TOKEN | IDENTIFIED[ ]BY ) (?=[ \t]+['"]) ) [ \t]* )
      (?P<value> (?P<quote>['"]) (?: (?! \*/ | (?P=quote) ) . )* (?P=quote)?
               | (?: (?!\*/) [^\s,;`] )+ )
    | (?P<command> (?: (?<![\w")])\. | ^[^\w\n]* | \bTHEN[ \t]+ ) LOGON [ \t]+
                   (?: [^\s,]*/[^\s,]+ [ \t]*,[ \t]*        # host/user,
                     | [^\s,]+,(?=\S)                       # user,
                     | [^\s,]*/[^\s,]+ [ \t]*\n [-* \t]*+   # host/user, and a word on the next line
                       (?= [^\s@/]\S* [ \t]* (?:\*/)? $ ) )
                 | (?<![\w")])\.LOGDATA [ \t]+ (?=\S*[@=]) )
      (?P<rest> (?: (?! \*/ | ` ) . )* )
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)


def masked(sql: str, *, will_run: bool = True) -> str:
    """SQL without its passwords, or those of its dynamic SQL, or of any statement in its comments.

    A string that reads as CREATE USER may be mere data. So in text that will run, it is masked only
    where it is plainly dynamic SQL.
    """
    if not MENTION.search(sql):
        return sql
    tokens = list(tokenize(sql))
    texts = [masked_prose(t.text) if t.kind is Kind.COMMENT else t.text for t in tokens]
    for at in _dynamic_sql(tokens, will_run):
        inside = texts[at][1:-1].replace("''", "'")
        if list(tokenize(f"{inside} "))[-1].kind is not Kind.UNCLOSED:  # or || must close it
            texts[at] = "'" + masked(inside).replace("'", "''") + "'"
    for first, end, replacement in _passwords(sql, tokens):
        texts[first:end] = [replacement, *[""] * (end - first - 1)]
    # After a stray quote, what looks like a string may be statements. None of it will run.
    return masked_prose("".join(texts)) if tokens[-1].kind is Kind.UNCLOSED else "".join(texts)


def masked_prose(text: str) -> str:
    """The same for comments. Every quote mark stays, so the text around reads as before."""

    def hide(found: re.Match[str]) -> str:
        if found["ordinary"]:
            return found[0]
        value = found["value"] or found["rest"]
        return (found["lead"] or found["command"]) + re.sub(r"""[^'"]+""", HIDDEN, value)

    return _IN_PROSE.sub(hide, text) if MENTION.search(text) else text


def _dynamic_sql(tokens: Sequence[Token], only_if_plain: bool) -> Iterator[int]:
    """A string that begins a user's definition, and those that follow it in its statement."""
    before, has_begun = ["", "", ""], False
    for at, (kind, text, _) in enumerate(tokens):
        if kind is Kind.STRING and not has_begun and _DEFINES_USER.match(text):
            match before:
                case (_, _, "IMMEDIATE") | (_, "SYSEXECSQL", "(") | ("PREPARE", _, "FROM"):
                    has_begun = True
                case _:
                    has_begun = not only_if_plain
        if has_begun and kind is Kind.STRING:
            yield at
        if kind not in (Kind.BLANK, Kind.COMMENT):
            before, has_begun = [*before[1:], text.upper()], has_begun and text != ";"


def _passwords(sql: str, tokens: Sequence[Token]) -> Iterator[tuple[int, int, str]]:
    """Each password's first token, the token after it, and what to write in its place."""
    places = [at for at, t in enumerate(tokens) if t.kind not in (Kind.BLANK, Kind.COMMENT)]
    words = [tokens[at].text.upper() for at in places]
    defines_user, done = False, 0
    for number, (at, word) in enumerate(zip(places, words, strict=True)):
        before, after = words[max(number - 1, 0)], words[number + 1 : number + 4]
        if word == ";" or (word in ("USER", "AUTHORIZATION") and before in _DEFINING):
            defines_user = word != ";"
        if at < done or not after:
            continue
        if word == "LOGON" and before != "." and _LOGON_STRING.match(sql, tokens[at].end):
            done = _end_of(tokens, at + 1, "\n")  # FastLoad's has no dot
            yield at, done, f"{tokens[at].text} {_MALFORMED}"
        elif before == "." and word in ("LOGON", "LOGIN", "LOGDATA"):
            owner = tokens[places[max(number - 2, 0)]]  # t.logon is a column
            is_column = owner.kind in _NAMES or owner.text == ")"
            if not is_column or _LOGON_STRING.match(sql, tokens[at].end):
                done = _end_of(tokens, at + 1, "\n")
                yield at, done, f"{tokens[at].text} {_MALFORMED}"
        elif before not in (".", ":") and (skip := _leads_to_password(word, after, defines_user)):
            first = places[number + skip]
            done = _end_of(tokens, first + 1, " \t\r\n,;)")
            yield first, done, _stand_in(tokens[first:done])


def _leads_to_password(word: str, after: Sequence[str], defines_user: bool) -> int:
    """How many tokens after this word a password stands, or 0 if none does."""
    match word, *after:
        case "PASSWORD", "=", "(", value if defines_user:  # the brackets are meant for options
            return 0 if value in ("EXPIRE", ")") else 3
        case "PASSWORD", "=" | "==", value, *_:
            return 0 if value in ("NULL", "(", ",", ";") else 2
        case "PASSWORD" | "SESSION_TOKEN", value, *_ if value[0] in "'\"" and defines_user:
            return 1
        case "PASSWORD", value, *_:
            return int(value[0] == "'" or (defines_user and value[0].isalnum()))
        case "IDENTIFIED", "BY", _, *_:  # as other databases write it
            return 2 * defines_user
        case "AUTHORIZATION", "=" | "(", value, *_:  # the keys to an object store, as JSON
            return 2 * (value[0] == "'")
    return 0


def _end_of(tokens: Sequence[Token], start: int, stops: str) -> int:
    """The first token from `start` on that is a comment, or a blank or symbol among `stops`."""

    def goes_on(at: int) -> bool:
        kind, text, _ = tokens[at]
        is_stop = kind in (Kind.BLANK, Kind.SYMBOL) and any(each in stops for each in text)
        return not is_stop and kind is not Kind.COMMENT

    return start + len(list(takewhile(goes_on, range(start, len(tokens)))))


def _stand_in(password: Sequence[Token]) -> str:
    kind, text, _ = password[0]
    if password[-1].kind is Kind.UNCLOSED:
        return f"'{HIDDEN}"
    if len(password) > 1 or text.upper() in RESERVED:
        return _MALFORMED
    if kind in _QUOTED:
        return f'"{HIDDEN}"' if kind is Kind.QUOTED_NAME else f"'{HIDDEN}'"
    return HIDDEN if kind in (Kind.WORD, Kind.NUMBER) else _MALFORMED
