"""The tokenizer: the one place that knows where a string, a comment, a word or a number ends.

It never fails, because the shell also reads text that is still being typed or that does not parse:

    SEL a.b, 'it''s' /* to do       WORD WORD SYMBOL WORD SYMBOL STRING UNCLOSED

`lexer.py` gives these tokens their meaning for the parser, and refuses the bad ones.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from tdsim.syntax.keywords import WORD


class Kind(Enum):
    BLANK = auto()  # white space, line ends included
    COMMENT = auto()  # one that starts with -- stops before the end of its line
    WORD = auto()  # a keyword or a name
    QUOTED_NAME = auto()
    NUMBER = auto()  # without a sign
    LOB_SIZE = auto()  # the 2K of CLOB(2K)
    STRING = auto()
    HEX_STRING = auto()  # '0D0A'XB, '41'XC, '7F'XI1
    PREFIXED_STRING = auto()  # N'a', U&'a', _LATIN 'a'
    SYMBOL = auto()  # an operator, a punctuation mark or ?
    UNCLOSED = auto()  # a string, a quoted name or a comment that runs to the end of the text
    STRAY = auto()  # one character that SQL has no use for


class Token(NamedTuple):
    kind: Kind
    text: str  # as it was written
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


_BLANK = r"[\s\ufeff\u200b]++"  # with the invisible marks that editors and web pages leave
_COMMENT = r"--[^\r\n]*+ | /\*.*?\*/"
_STRING = r"(?:'[^']*+')++"  # a doubled quote reads as two strings that touch
_SIGNIFICANT = rf"""
      (?P<PREFIXED_STRING> (?: U& | N | _(?:UNICODE|LATIN)\s+ | _\w+ ) {_STRING} (?!') )
    | (?P<WORD>            {WORD.pattern} )
    | (?P<LOB_SIZE>        (?<=\() [0-9]++[KMG] (?=\s*\)) )
    | (?P<NUMBER>          (?: [0-9]+\.?[0-9]* | \.[0-9]+ ) (?:E[-+]?[0-9]+)? )
    | (?P<SYMBOL>          <> | [<>^!=]= | \|\| | \*\* | :: | /(?!\*) | [-+*=<>(),.;:%?\[\]] )
    | (?P<HEX_STRING>      '[^']*+'X (?: [BC][FV]? | I[1248]? )? \b )
    | (?P<STRING>          {_STRING} (?!') )
    | (?P<QUOTED_NAME>     (?:"[^"]*+")++ (?!") )
    | (?P<UNCLOSED>        (?: /\* | ['"] ) .* )
    | (?P<STRAY>           . )
"""
_FLAGS = re.VERBOSE | re.DOTALL | re.IGNORECASE
_TOKEN = re.compile(rf"(?P<BLANK> {_BLANK} ) | (?P<COMMENT> {_COMMENT} ) | {_SIGNIFICANT}", _FLAGS)
_NEXT_SIGNIFICANT = re.compile(rf"(?: {_BLANK} | {_COMMENT} )*+ (?: {_SIGNIFICANT} | \Z )", _FLAGS)
_KINDS = dict(Kind.__members__)


def is_blank(text: str) -> bool:
    return re.fullmatch(_BLANK, text) is not None


def tokenize(text: str, start: int = 0) -> Iterator[Token]:
    """Every token from `start` on. Joined together they give the text back."""
    return _tokens(_TOKEN, text, start)


def significant_tokens(text: str, start: int = 0) -> Iterator[Token]:
    """The tokens without the blanks and comments between them."""
    return _tokens(_NEXT_SIGNIFICANT, text, start)


def _tokens(pattern: re.Pattern[str], text: str, start: int) -> Iterator[Token]:
    for match in pattern.finditer(text, start):
        if kind := match.lastgroup:
            # This is Token(...) without its Python-level constructor, which is slow.
            yield tuple.__new__(Token, (_KINDS[kind], match[kind], match.start(kind)))
