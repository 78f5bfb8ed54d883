"""The place where the parser stopped, in a form that tables of patterns can be matched against.

The statement is reduced to an outline: its tokens in upper case, a blank after each, with 0 for
any number, ' for any string, " for any quoted name, and a mark before the token that was refused:

    SELECT a + 1 FROM t LIMIT 5        SELECT A + 0 FROM T @ LIMIT 0 ;

Where the grammar wanted a statement, a type or a value, the mark is @statement, @type or @value.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from tdsim.dataclass import dataclass
from tdsim.errors import Span
from tdsim.syntax.lexer import END, Token, span_of

_STAND_INS = {
    "NUMERAL": "0",
    "STRING": "'",
    "HEX_BYTES": "'",
    "HEX_INTEGER": "0",
    "OTHER_LITERAL": "X'",
    "QUOTED_NAME": '"',
    "QUESTION_MARK": "?",
    END: ";",
}
# Each mark, with a word that is expected in such a place and in no other.
_MARKS = {"@statement": "EXPLAIN", "@type": "INTEGER", "@value": "CASE"}
_REACH = 200  # tokens on either side of the mark, so that a huge statement is no slower to match


def outline_word(token: Token) -> str:
    return _STAND_INS.get(token.type) or str(token.value)


@dataclass(frozen=True)
class ParserPosition:
    tokens: Sequence[Token]  # of the whole request
    at: int
    expected: frozenset[str]  # keywords and symbols, and "name", "string" or "number"

    @property
    def token(self) -> Token:
        return self.tokens[self.at]

    @property
    def previous(self) -> Token | None:
        return self.tokens[self.at - 1] if self.at else None

    @property
    def span(self) -> Span:
        """The refused token, or the last one if the text ran out."""
        return span_of(self.previous if self.token.type == END and self.previous else self.token)

    @cached_property
    def statement(self) -> range:
        """The positions of this statement's tokens, with its closing semicolon."""
        ends = [at for at, token in enumerate(self.tokens) if outline_word(token) == ";"]
        start = max((at + 1 for at in ends if at < self.at), default=0)
        return range(start, min(at for at in ends if at >= self.at) + 1)

    @property
    def mark(self) -> str:
        return next((mark for mark, word in _MARKS.items() if word in self.expected), "@")

    @cached_property
    def outline(self) -> str:
        start = max(self.statement.start, self.at - _REACH)
        stop = min(self.statement.stop, self.at + _REACH)
        words = [outline_word(token) for token in self.tokens[start:stop]]
        words.insert(self.at - start, self.mark)
        return " " + " ".join(words) + " "

    def lookup(self, table: Iterable[tuple[str, str]]) -> str | None:
        """The text beside the first pattern that fits, with its \\1 filled in.

        A pattern is a regular expression for whole words of the outline. A bare @ is any mark.
        """
        for pattern, text in table:
            marked = pattern.replace("@ ", r"@\w* ")
            if match := re.search(f" (?:{marked}) ", self.outline):
                return match.expand(text)
        return None
