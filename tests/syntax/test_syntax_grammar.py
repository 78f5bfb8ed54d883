"""The grammar itself: it is unambiguous, and its rules and their builders fit together."""

import contextlib
import logging
import random
from collections import defaultdict
from functools import cache
from logging.handlers import BufferingHandler
from unittest.mock import patch

import lark

from tdsim import errors
from tdsim.syntax import parse_tables, parser
from tdsim.syntax.builders import RULES
from tdsim.syntax.keywords import KEYWORDS


@cache
def analysis():
    """Lark's work on the grammar, which is slow, and the conflicts that it logs."""
    log = BufferingHandler(capacity=1000)
    lark.logger.setLevel(logging.WARNING)
    with patch.object(lark.logger, "handlers", [log]):
        found = parse_tables.analyse(debug=True)
    return found, [record.getMessage() for record in log.buffer]


def analysed():
    return analysis()[0]


SAMPLES = {
    "NAME": ["a", "t", "LAG", "MEDIAN"],
    "QUOTED_NAME": ['"a b"'],
    "STRING": ["'1'", "'2024-02-29'"],
    "HEX_BYTES": ["'0A'XB"],
    "HEX_INTEGER": ["'0A'XI"],
    "NUMERAL": ["1", "2", "3", "0.5"],
    "QUESTION_MARK": ["?"],
    "RESERVED_FUNCTION": ["ABS", "CORR", "ROW_NUMBER"],
    "PHRASE_BRACKET": ["("],
    "FIXED_PART_BRACKET": ["("],
    "NO_BEFORE_AUTO": ["NO"],
    "BLOCK_END": ["END"],
    "BARE_FIELD": ["DAY"],
    "IGNORE_OR_RESPECT": ["IGNORE"],
    "WITH_BEFORE_TIME": ["WITH"],
    "FOR_BEFORE_VALUE": ["FOR"],
    "WITHIN_BEFORE_GROUP": ["WITHIN"],
}


def test_the_only_conflict_is_that_of_a_query_in_two_pairs_of_brackets():
    assert analysis()[1] == [
        "Shift/Reduce conflict for terminal RPAR: (resolving as shift)",
        " * <primary : subquery>",
    ]


def test_the_lexer_knows_every_word_of_the_grammar():
    words = {terminal.pattern.value for terminal in analysed().terminals}
    assert {word for word in words if word[0].isalpha()} <= KEYWORDS


def test_each_rule_has_a_builder_and_each_builder_a_rule():
    used = {
        rule.alias or rule.options.template_source or rule.origin.name
        for rule in analysed().rules
        if rule.alias or not (rule.options.expand1 or rule.origin.name.startswith("_"))
    }
    assert used == set(RULES)


def sentences(rng):
    """For each alternative of each rule, a short request that uses it."""
    rules = analysed().rules
    spellings = {each.name: [each.pattern.value] for each in analysed().terminals} | SAMPLES
    length = defaultdict(lambda: float("inf"), dict.fromkeys(spellings, 1))
    shortest, used_by = {}, {"request": None}
    for _ in range(30):
        for rule in rules:
            size = sum(length[symbol.name] for symbol in rule.expansion)
            if size < length[rule.origin.name]:
                length[rule.origin.name], shortest[rule.origin.name] = size, rule
    for name in (waiting := ["request"]):
        for rule in (rule for rule in rules if rule.origin.name == name):
            for at, symbol in enumerate(rule.expansion):
                if not symbol.is_term and symbol.name not in used_by:
                    used_by[symbol.name] = (rule, at)
                    waiting.append(symbol.name)

    def spell(symbols):
        return [
            rng.choice(spellings[symbol.name])
            if symbol.is_term
            else " ".join(spell(shortest[symbol.name].expansion))
            for symbol in symbols
        ]

    for rule in rules:
        text = " ".join(spell(rule.expansion))
        while user := used_by[rule.origin.name]:
            rule, at = user
            text = " ".join([*spell(rule.expansion[:at]), text, *spell(rule.expansion[at + 1 :])])
        yield text


def test_every_alternative_gives_a_node_or_a_numbered_error():
    texts, built = list(sentences(random.Random(0))), 0
    for text in texts:
        with contextlib.suppress(errors.DatabaseError):
            built += bool(parser.parse(text))
    assert built > 0.6 * len(texts)  # or the sentences have stopped reaching the builders
