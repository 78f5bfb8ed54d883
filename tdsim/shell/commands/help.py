"""`.help`: finds a topic as people write it, and shows it."""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches

from tdsim import errors
from tdsim.display.figures import Blank, Code, Figure, sentences, table
from tdsim.display.parts import Help
from tdsim.display.text import quiet, strong
from tdsim.explain.glossary import PHRASES, fragments
from tdsim.expressions.registry import functions
from tdsim.shell.commands import topics
from tdsim.shell.commands.topics import Topic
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
    "concepts": "The ideas, such as spool, skew and NUSI.",
    "phrases": "The phrases of EXPLAIN.",
    "sql": "The SQL statements.",
    "functions": "The SQL functions.",
    "bteq": "BTEQ's commands, for scripts.",
    "keys": "The keys of the prompt.",
}
_ERROR_NUMBER = re.compile(r"\W*(?:(?:error|failure)\W*)?([0-9]{4})\b.*", re.IGNORECASE)
_MOST_EXPLAINED = 5  # more topics than this are only listed


def topic_names() -> list[str]:
    return [*_LISTS, *(name for topic in _topics() for name in topic.names)]


@command(
    "help",
    usage="[command | statement | function | concept | phrase | error]",
    example=".help CREATE JOIN INDEX",
    takes=Takes.TOPIC,
    in_answers=InAnswers.SKIPPED,
    needs=Needs.NOTHING,
)
def _help(context: Context, argument: str) -> Parts:
    """List the commands, or explain one thing.

    That may be a command, a statement or a function; a concept, such as spool; a phrase of EXPLAIN;
    or an error's number.
    """
    yield Help(tuple(_help_on(" ".join(argument.split()).strip("'\"?"))))


def _help_on(wanted: str) -> Iterator[Figure]:
    match wanted.upper():
        case "":
            yield _list(_summaries(bteq=False))
            yield Blank()
            yield _list({f".help {name}": about for name, about in _LISTS.items()})
            yield Blank()
            yield sentences(".help NAME explains one of any of these, or an error's number.")
            yield sentences("Anything else is SQL, and runs when you end it with ;")
            yield sentences("Put EXPLAIN before a statement to read its plan.")
        case "BTEQ":
            yield _list(_summaries(bteq=True))
        case "KEYS":
            yield _list(KEYS)
        case "CONCEPTS" | "CONCEPT" | "GLOSSARY":
            yield _names(topic.names[0] for topic in topics.concepts())
        case "PHRASES":
            yield _list({phrase.name: phrase.meaning for phrase in PHRASES})
        case "ERRORS" | "ERROR":
            yield sentences("Give the number of one, as in: .help 2646")
        case "SQL":
            yield _list(
                {topic.names[0]: _first_sentence(topic.about) for topic in topics.statements()}
            )
        case "FUNCTIONS":
            yield _names(topic.names[0] for topic in _functions())
        case _:
            found = matching(wanted)
            if len(found) > _MOST_EXPLAINED:
                yield _names(topic.names[0] for topic in found)
            else:
                yield from (figure for topic in found for figure in _explained(topic))


def _names(names: Iterable[str]) -> Figure:
    return sentences(", ".join(sorted(set(names), key=str.lower)) + ". For one of them: .help NAME")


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
            yield Topic([function.name, *function.synonyms], function.summary, function.usage)


def _topics() -> list[Topic]:
    commands = (
        Topic(_spellings(c), c.description, f"{', '.join(_spellings(c))} {c.usage}", c.example)
        for c in COMMANDS
    )
    return [*topics.concepts(), *commands, *topics.statements(), *topics.phrases(), *_functions()]


def matching(asked: str) -> list[Topic]:
    """The topics of that name; or else those that have it among their words; or a near miss."""
    if number := _ERROR_NUMBER.fullmatch(asked):
        if explained := topics.error(int(number[1])):
            return [explained]
        hint = "Teradata's manual Database Messages has them all."
        raise errors.MISUSE(f"tdsim never gives the error {number[1]}.", hint=hint)
    known = [(_key(name), topic) for topic in _topics() for name in topic.names]
    wanted = _key(asked)
    exact = {asked.lower(), f".{asked.lower()}"}
    found = [t for key, t in known if (key in exact if key[0] == "." else key == wanted)]
    # INDEX is a function, but seldom the one meant.
    if not any(topic.example or topic.sought for topic in found):
        found = [t for key, t in known if f" {wanted} " in f" {key} "] + found
    if not found and (short_form := find(asked.lower().removeprefix("."))):
        return matching(f".{short_form.names[0]}")
    if not found:  # some words from a plan
        seen = {piece.phrase.name for piece in fragments(asked) if piece.phrase}
        found = [topic for topic in topics.phrases() if ", ".join(topic.names) in seen]
    if not found:
        keys = {key.removeprefix(".") for key, _ in known}
        begun = {key for key in keys if key.startswith(wanted) and len(wanted) > 3}
        near = begun or get_close_matches(wanted, keys, n=1, cutoff=0.75)
        found = [topic for key, topic in known if key.removeprefix(".") in near]
    if not found:
        raise errors.MISUSE(f"There is no help on {asked}.", hint=".help lists what there is.")
    unique = {(topic.form, topic.about): topic for topic in found}.values()
    shown = {name for topic in unique for name in topic.phrases}  # under their concept
    return [t for t in unique if not (t.form and t.sought and ", ".join(t.names) in shown)]


def _key(name: str) -> str:
    """One spelling for all that differ in case, punctuation, plurals or SQL's short forms."""
    if name.startswith("."):
        return name.lower()
    words = (SYNONYMS.get(word, word).lower() for word in re.findall(r"[^\W_]+", name.upper()))
    singular = (re.sub("(?<=sh|ch)es$|(?<=ex)es$|(?<=\\w[^s])s$", "", word) for word in words)
    return " ".join(singular).replace("indice", "index").replace("non unique", "nonunique") or name


def _explained(topic: Topic) -> Iterator[Figure]:
    yield Blank()
    if topic.form:
        yield from (sentences(strong(line)) for line in topic.form.strip().split("\n"))
    else:
        name, *others = topic.names
        yield sentences(strong(name), quiet(f" (also: {', '.join(others)})" if others else ""))
    yield Blank()
    yield sentences(" ".join(topic.about.split()))
    if topic.phrases:
        yield Blank()
        yield sentences(quiet("In EXPLAIN:"))
        yield _list({p.name: p.meaning for p in PHRASES if p.name in topic.phrases})
    if topic.example:
        yield Blank()
        yield sentences(quiet("For example, after .demo:"))
        yield Code(topic.example.strip(), indent=2)
    if lesson := topics.lesson_on(topic):
        yield Blank()
        yield sentences(f"See .lesson {lesson.number}, {lesson.title}.")


def _list(entries: dict[str, str]) -> Figure:
    return table((), ((strong(name), about) for name, about in entries.items()), "=<")
