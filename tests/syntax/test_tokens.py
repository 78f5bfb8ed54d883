import random

import pytest

from tdsim.syntax.tokens import Kind, significant_tokens, tokenize


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (" \t\r\n\ufeff", Kind.BLANK),
        ("-- it's; here", Kind.COMMENT),
        ("/* it's;\n -- here */", Kind.COMMENT),
        ("#Größe$1", Kind.WORD),
        ('"a ""b"" --"', Kind.QUOTED_NAME),
        ("1.5e-3", Kind.NUMBER),
        (".5", Kind.NUMBER),
        ("'it''s /*'", Kind.STRING),
        ("''", Kind.STRING),
        ("'0D0A'xb", Kind.HEX_STRING),
        ("_Unicode 'a'", Kind.PREFIXED_STRING),
        ("<=", Kind.SYMBOL),
        ("'it''s; ", Kind.UNCLOSED),
        ('"a""', Kind.UNCLOSED),
        ("/*/ a;\n", Kind.UNCLOSED),
        ("`", Kind.STRAY),
    ],
)
def test_one_token(text, kind):
    assert list(tokenize(text)) == [(kind, text, 0)]


def test_significant_tokens_keep_their_places():
    tokens = significant_tokens("skip SEL/* a */t.b--c\n;", 4)
    assert [(token.text, token.start, token.end) for token in tokens] == [
        ("SEL", 5, 8),
        ("t", 15, 16),
        (".", 16, 17),
        ("b", 17, 18),
        (";", 22, 23),
    ]


def test_any_text_is_covered_whole():
    chance = random.Random(1)
    for _ in range(2000):
        text = "".join(chance.choices("'\"-/* \n\r.1eXNa_;(\0é", k=12))
        assert "".join(token.text for token in tokenize(text)) == text
