"""`.help`: everything has an entry, and every example runs."""

import re
from pathlib import Path

import pytest
from command_line import run_fixture  # noqa: F401

import tdsim
from tdsim import sample
from tdsim.classroom import course
from tdsim.engine.session import Session
from tdsim.engine.system import System
from tdsim.explain.glossary import PHRASES
from tdsim.shell import commands
from tdsim.shell.commands import topics
from tdsim.shell.commands.help import matching
from tdsim.shell.commands.topics import statements
from tdsim.shell.completion import keywords_after
from tdsim.shell.registry import Takes
from tdsim.shell.splitter import TAKE_SQL
from tdsim.syntax.keywords import SYNONYMS

EXAMPLES = {topic.names[0]: topic.example for topic in statements()} | {
    f".{command.names[0]}": command.example
    for command in commands.COMMANDS
    # These need a file or a terminal, or are refused.
    if command.names[0] not in ("compile", "edit", "os")
}


@pytest.fixture(scope="module")
def demo():
    session = Session()
    sample.load(session)
    return session


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_example_runs(run, monkeypatch, demo, name):
    monkeypatch.setattr(System, "start", lambda *_: System(demo.system.committed))
    done = run("--demo", "-c", EXAMPLES[name])
    assert EXAMPLES[name] and done.status == 0, done.err
    assert EXAMPLES[name].splitlines()[-1] in run("-c", f".help {name}").out


def test_every_command_is_listed(run):
    out = run("-c", ".HELP;", "-c", ".help bteq").out.lower()
    assert all(f".{name}" in out for name in commands.names())


def test_the_splitter_knows_the_commands_that_take_sql():
    taking = {name for c in commands.COMMANDS if c.takes is Takes.SQL for name in c.names}
    assert taking == TAKE_SQL, "Add the command to TAKE_SQL in shell/splitter.py."


def test_every_word_that_starts_a_statement_has_help():
    covered = {word for topic in statements() for name in topic.names for word in name.split()}
    starters = {SYNONYMS.get(word, word) for word in keywords_after("") if word.isalpha()}
    assert "SELECT" in starters and starters <= covered


@pytest.mark.parametrize(
    ("topic", "phrase"),
    [
        ("sel", "TOP n"),
        ("create  join index;", "optimizer"),
        ("substr", "SUBSTR("),
        ("pack", ".SET"),
        ("index", "secondary index"),
        ("selct", "TOP n"),
        ("Spools", "See .lesson 3, "),
        ("nusis", "See .lesson 4, "),
        ("secondary indices", "subtable"),
        ("redistrib", "over the BYNET"),
        ("bynett", "network"),
        ("skew", "skew factor"),
        ("'last use'", "is freed"),
        ("All Rows Scan", "Every row is read"),
        ("Spool 3 by way of an all-rows scan", "Every row is read"),
        ("2646", "No more spool space"),
        ("Failure 3623 The user cannot", "See .lesson 9, "),
        ("[Error 9881]", "invalid number or type"),
        ("concepts", "BYNET"),
    ],
)
def test_a_topic_is_found_as_people_write_it(run, topic, phrase):
    assert phrase in run("-c", f".help {topic}").out


def test_an_unknown_topic_or_number_is_refused(run):
    assert "no help on zebra" in run("-c", ".help zebra").err
    assert "never gives the error 1234" in run("-c", ".help 1234").err


def test_every_error_number_is_explained():
    source = "".join(p.read_text("utf-8") for p in Path(tdsim.__file__).parent.rglob("*.py"))
    codes = {int(code) for code in re.findall(r"Failure\(\s*(\d{4})\b", source)}
    listed = Session().execute("SELECT ErrorCode FROM DBC.ErrorMsgs")[0].rows()
    assert {2646, 9881} <= codes
    missing = [code for code in codes.union(*listed) if not topics.error(code)]
    assert missing == [], "Explain each in shell/commands/errors.toml."


def test_concepts_refer_to_what_exists():
    phrases = {phrase.name for phrase in PHRASES}
    files = {f"{lesson.number:02}": lesson.path.stem for lesson in course.lessons()}
    for concept in topics.concepts():
        assert phrases.issuperset(concept.phrases)
        assert all(map(topics.error, concept.errors))
        assert files.get(concept.lesson[:2], concept.lesson) == concept.lesson


def test_every_concept_and_phrase_is_found_by_each_of_its_names():
    for topic in (*topics.concepts(), *topics.phrases()):
        for name in topic.names:
            found = matching(name)
            assert topic in found or any(name in each.phrases for each in found), name
