"""Colours what is being typed, as it will be coloured when it is echoed."""

from collections.abc import Callable

from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.formatted_text.utils import split_lines
from prompt_toolkit.lexers import Lexer

from tdsim.display import highlight
from tdsim.display.terminal import theme


class SqlLexer(Lexer):
    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        spans = highlight.spans(document.text)
        lines = list(split_lines([(theme.STYLES[style], text) for text, style in spans]))
        return lambda number: lines[number] if number < len(lines) else []
