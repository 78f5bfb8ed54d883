"""Highlights Teradata SQL, with the words that the parser and the function registry know."""

import re
from collections.abc import Iterator

from pygments.lexer import Lexer
from pygments.token import Comment, Keyword, Name, Number, String, Text, _TokenType

from tdsim.expressions.registry import functions
from tdsim.syntax.keywords import KEYWORDS
from tdsim.syntax.tokens import Kind, Token, tokenize

_FUNCTIONS = frozenset(name for f in functions() for name in (f.name, *f.synonyms))
_COMMAND = re.compile(r"^[^\S\n]*(\.)[a-z]", re.IGNORECASE | re.MULTILINE)
_CLASSES = {
    Kind.COMMENT: Comment,
    Kind.QUOTED_NAME: Name,
    Kind.NUMBER: Number,
    Kind.LOB_SIZE: Number,
    Kind.STRING: String,
    Kind.HEX_STRING: String,
    Kind.PREFIXED_STRING: String,
}
_UNCLOSED = {"'": String, '"': Name, "/": Comment}


class TeradataLexer(Lexer):
    """Gives Pygments' class to each of the tokenizer's tokens."""

    name = "Teradata SQL"

    def get_tokens_unprocessed(self, text: str) -> Iterator[tuple[int, _TokenType, str]]:
        dots = {command.start(1) for command in _COMMAND.finditer(text)}
        dot = ""  # a command's is coloured with its name
        for token in tokenize(text):
            if token.text == "." and token.start in dots:
                dot = "."
            elif dot:
                yield token.start - 1, Name.Builtin, dot + token.text
                dot = ""
            else:
                yield token.start, _class_of(token, text), token.text


def _class_of(token: Token, text: str) -> _TokenType:
    if token.kind is Kind.UNCLOSED:
        return _UNCLOSED[token.text[0]]
    if token.kind is not Kind.WORD:
        return _CLASSES.get(token.kind, Text)
    word = token.text.upper()
    if word in _FUNCTIONS and text.startswith("(", token.end):
        return Name.Function
    return Keyword if word in KEYWORDS else Name
