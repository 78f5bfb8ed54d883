"""`.help`: commands and functions from their registries, and SQL from statements.toml."""

import tomllib
from collections.abc import Iterator
from functools import cache
from importlib import resources

from tdsim import errors
from tdsim.dataclass import dataclass
from tdsim.display.figures import Blank, Code, Figure, sentences, table
from tdsim.display.parts import Help
from tdsim.display.text import quiet, strong
from tdsim.expressions.registry import functions
from tdsim.shell.context import Context
from tdsim.shell.registry import COMMANDS, Command, InAnswers, Needs, Parts, Takes, command, find
from tdsim.syntax.keywords import SYNONYMS

KEYS = {
    "Enter": "Run what ends with ; or is a dot command; otherwise add a line.",
    "Alt-Enter": "Add a line.",
    "Tab": "Complete a keyword, name, command or path.",
    "Up, Ctrl-R": "Recall or search earlier statements.",
    "Right": "Accept the grey suggestion from the history.",
    "F5": "Explain the statement under the cursor, or else the last one.",
    "F4": "Switch between vi and Emacs keys. The choice is remembered.",
    "Ctrl-C": "Drop what is typed, or cancel and roll back what is running or blocked.",
    "Ctrl-D": "Leave.",
}
_LISTS = {
    "sql": "The SQL statements.",
    "functions": "The SQL functions.",
    "bteq": "BTEQ's commands, for scripts.",
    "keys": "The keys of the prompt.",
}


@dataclass(frozen=True)
class Topic:
    names: list[str]
    form: str
    about: str
    example: str  # a script that runs on the sample database


@cache
def statements() -> tuple[Topic, ...]:
    text = resources.files(__package__).joinpath("statements.toml").read_text(encoding="utf-8")
    return tuple(Topic(**fields) for fields in tomllib.loads(text)["statement"])


def topic_names() -> list[str]:
    return [*_LISTS, *(name for topic in _topics() for name in topic.names)]


@command(
    "help",
    usage="[command | statement | function]",
    example=".help CREATE JOIN INDEX",
    takes=Takes.TOPIC,
    in_answers=InAnswers.SKIPPED,
    needs=Needs.NOTHING,
)
def _help(context: Context, argument: str) -> Parts:
    """List the commands, or explain one thing with an example."""
    wanted = " ".join(SYNONYMS.get(word, word) for word in argument.upper().split())
    yield Help(tuple(_help_on(wanted)))


def _help_on(wanted: str) -> Iterator[Figure]:
    match wanted:
        case "":
            yield _list(_summaries(bteq=False))
            yield Blank()
            yield _list({f".help {name}": about for name, about in _LISTS.items()})
            yield Blank()
            yield sentences("Anything else is SQL, and runs when you end it with ;")
            yield sentences("Put EXPLAIN before a statement to read its plan.")
        case "BTEQ":
            yield _list(_summaries(bteq=True))
        case "KEYS":
            yield _list(KEYS)
        case "SQL":
            yield _list({topic.names[0]: _first_sentence(topic.about) for topic in statements()})
        case "FUNCTIONS":
            named = sorted(topic.names[0] for topic in _functions())
            yield sentences(", ".join(named) + ". For one of them: .help NAME")
        case _:
            for topic in _matching(wanted):
                yield from _explained(topic)


def _first_sentence(text: str) -> str:
    return " ".join(text.split()).partition(". ")[0].rstrip(".") + "."


def _summaries(*, bteq: bool) -> dict[str, str]:
    listed = sorted((c for c in COMMANDS if c.bteq == bteq), key=lambda c: c.names)
    return {", ".join(_spellings(c)): c.summary for c in listed}


def _spellings(command: Command) -> list[str]:
    return [f".{name.upper() if command.bteq else name}" for name in command.names]


def _functions() -> Iterator[Topic]:
    for function in functions():
        if function.name[0].isalpha():
            yield Topic([function.name, *function.synonyms], function.usage, function.summary, "")


def _topics() -> list[Topic]:
    commands = (
        Topic(_spellings(c), f"{', '.join(_spellings(c))} {c.usage}", c.description, c.example)
        for c in COMMANDS
    )
    return [*commands, *statements(), *_functions()]


def _matching(wanted: str) -> list[Topic]:
    """The topics of that name, or else all that have it among their words."""
    topics = _topics()
    short_form = find(wanted.lower().removeprefix("."))
    spellings = {wanted, f".{wanted}"}
    found = [t for t in topics if spellings & {name.upper() for name in t.names}]
    if not any(topic.example for topic in found):  # INDEX is a function, but seldom the one meant
        related = (t for t in topics if any(f" {wanted} " in f" {n} " for n in t.names))
        found = [topic for topic in related if topic not in found] + found
    if short_form and not found:
        return _matching(f".{short_form.names[0].upper()}")
    if not found:
        hint = errors.near_name(wanted, topic_names()) or ".help lists what there is."
        raise errors.MISUSE(f"There is no help on {wanted}.", hint=hint)
    return found


def _explained(topic: Topic) -> Iterator[Figure]:
    yield Blank()
    yield from (sentences(strong(line)) for line in topic.form.strip().split("\n"))
    yield Blank()
    yield sentences(" ".join(topic.about.split()))
    if topic.example:
        yield Blank()
        yield sentences(quiet("For example, after .demo:"))
        yield Code(topic.example.strip(), indent=2)


def _list(entries: dict[str, str]) -> Figure:
    return table((), ((strong(name), about) for name, about in entries.items()), "=<")
