"""What `.help` knows beside commands and functions: statements, concepts, phrases and errors."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from importlib import resources
from typing import Any

from tdsim import errors
from tdsim.classroom import course
from tdsim.dataclass import dataclass
from tdsim.explain.glossary import PHRASES

_ON_READING_PLANS = "03-explain"


@dataclass(frozen=True)
class Topic:
    names: Sequence[str]
    about: str
    form: str = ""  # its heading, if that is more than its first name
    example: str = ""  # a script that runs on the sample database
    lesson: str = ""  # the name of the file that teaches it
    phrases: Sequence[str] = ()  # those of EXPLAIN that show it
    errors: Sequence[int] = ()  # that come of it
    sought: str = ""  # a pattern by which to find a lesson, if it names none that the course has


def _data(name: str) -> dict[str, Any]:
    return tomllib.loads(resources.files(__package__).joinpath(name).read_text(encoding="utf-8"))


@cache
def statements() -> tuple[Topic, ...]:
    return tuple(Topic(**fields) for fields in _data("statements.toml")["statement"])


@cache
def concepts() -> tuple[Topic, ...]:
    listed = _data("concepts.toml")["concept"]
    return tuple(Topic(**fields, sought=re.escape(fields["names"][0])) for fields in listed)


def phrases() -> Iterator[Topic]:
    for phrase in PHRASES:
        names = phrase.name.split(", ")
        taught = (concept.lesson for concept in concepts() if phrase.name in concept.phrases)
        sought = phrase.pattern or re.escape(phrase.name)
        form = f"In EXPLAIN: {phrase.name}"
        yield Topic(names, phrase.meaning, form, lesson=next(taught, ""), sought=sought)


def error(code: int) -> Topic | None:
    if not (about := _data("errors.toml").get(str(code))):
        return None
    wordings = (failure.template for failure in errors.Failure.ALL if failure.code == code)
    messages = [re.sub(r"{.*?}(\.$)?", "...", wording) for wording in wordings if wording != "{}"]
    form = "\n".join(f"Error {code}: {message}" for message in messages) or f"Error {code}"
    taught = (concept.lesson for concept in concepts() if code in concept.errors)
    # The numbers from there up each have many unrelated causes.
    sought = f"@error {code}" if code < errors.NOT_SIMULATED.code else ""
    return Topic([str(code)], about, form, lesson=next(taught, ""), sought=sought)


def lesson_on(topic: Topic) -> course.Listed | None:
    """The one that it names, or else the one that speaks of it most."""
    if topic.lesson and (named := course.named(topic.lesson)):
        return named
    if not topic.sought:
        return None
    pattern = re.compile(rf"(?<!\w)(?:{topic.sought})", re.IGNORECASE)
    texts = {lesson: lesson.path.read_text(encoding="utf-8") for lesson in course.lessons()}
    mentions = {lesson: len(pattern.findall(text)) for lesson, text in texts.items()}
    if any(mentions.values()):
        return max(mentions, key=mentions.__getitem__)
    return course.named(_ON_READING_PLANS) if topic.form.startswith("In EXPLAIN") else None
