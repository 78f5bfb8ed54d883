"""The tables are read out of Lark's own objects, which a new release of it may change."""

from functools import partial

import lark
import pytest

from tdsim.syntax import parse_tables, shift_reduce
from tdsim.syntax.lexer import END

# It has every kind of rule that grammar/ has.
GRAMMAR = """
request: [name] _items [sign] ";" [name]
_items: item ("," item)*
?item: sum{name}
    | "(" [name] ")"        -> bracketed
    | maybe
?maybe: "?" [name]
?sum{first}: first
    | sum{first} "+" name
    | "-" first             -> negated
name: "a" | "b"
sign: "!"+
"""


@pytest.fixture(autouse=True)
def small_grammar(monkeypatch, tmp_path):
    monkeypatch.setattr(parse_tables, "_grammar", lambda: GRAMMAR)
    monkeypatch.setattr(parse_tables.platformdirs, "user_cache_path", lambda *_, **__: tmp_path)


@pytest.mark.parametrize("text", ["a;", "ba+b+a,(),(b)!!;a", "-a+b,?,?a;", "a+;", "a,b", ";"])
def test_the_tables_give_the_tree_that_lark_gives(text, monkeypatch):
    theirs, tables = parse_tables.analyse(), parse_tables.load()
    builders = {each.builder: partial(lark.Tree, each.builder) for each in tables.productions}
    monkeypatch.setattr(shift_reduce, "RULES", builders)
    ours = shift_reduce.ShiftReduceParser(tables)
    tokens = [*(lark.Token(tables.terminals[each], each) for each in text), lark.Token(END, "")]
    tree = ours.values[-1] if all(map(ours.feed, tokens)) else None
    try:
        assert tree == theirs.parse(text)
    except lark.UnexpectedInput:
        assert tree is None


def test_the_file_spares_lark_unless_it_is_damaged(tmp_path, monkeypatch):
    parse_tables.load()
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:-20])
    tables = parse_tables.load()
    monkeypatch.delattr(parse_tables, "analyse")
    assert parse_tables.load() == tables


def test_a_folder_that_cannot_be_made_only_costs_time(tmp_path):
    tmp_path.rmdir()
    tmp_path.touch()
    assert parse_tables.load().terminals["+"] == "PLUS"
