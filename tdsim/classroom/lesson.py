"""What a lesson's comments say: prose, pauses, expected errors and exercises."""

import re
import textwrap
from collections.abc import Container, Iterator, Sequence
from dataclasses import field, replace
from enum import StrEnum
from itertools import zip_longest
from typing import NamedTuple, TypeAlias

from tdsim import errors
from tdsim.classroom.goals import Adds, Fails, Goal, Limit, Uses, read_goal
from tdsim.classroom.questions import Question, read_question
from tdsim.classroom.varying import HIDDEN, Swaps, read_swaps, vary
from tdsim.dataclass import dataclass

DIRECTIVE = re.compile(r"--[^\S\n]?@(?P<name>[a-z]\w*)(?P<rest>.*)", re.IGNORECASE)
ALSO = "\n-- also with other values for "


class Kind(StrEnum):
    """The kinds of exercise, by the directive that begins each."""

    DESIGN = "exercise"
    REWRITE = "rewrite"
    PREDICTION = "predict"


_OF_ANY = ("run", "hint", "withheld")
_OF_A_DESIGN = (*_OF_ANY, "vary", "change", "goal", "solution")
_PARTS_OF = {
    Kind.DESIGN: _OF_A_DESIGN,
    Kind.REWRITE: (*_OF_A_DESIGN, "before", "after"),
    Kind.PREDICTION: (*_OF_ANY, "ask", "because"),
}
_PARTS = tuple(dict.fromkeys(name for names in _PARTS_OF.values() for name in names))
_NAMES = ("lesson", "pause", "error", *Kind, *_PARTS)
_SCRIPTS = ("run", "solution", "change", "before", "after")
_RUN_ON = (*Kind, *_SCRIPTS, "hint", "because")  # these take the comment lines under them
_QUOTE = re.compile(r"(?<!\\)\[\[(?:(?P<earlier>\^)?(?P<text>[^\[\]]*)\]\])?")


class Comment(NamedTuple):
    line: int
    text: str  # with its two dashes


@dataclass(frozen=True)
class Quote:
    """Words that the run must have printed."""

    text: str
    earlier: bool  # anywhere before, as against by the statements just above
    line: int
    shown: range  # where its words stand in the prose's Markdown


@dataclass(frozen=True)
class Prose:
    markdown: str
    quotes: tuple[Quote, ...] = ()
    unprinted: tuple[Quote, ...] = ()  # those that this run did not bear out

    @property
    def warnings(self) -> list[str]:
        return [f"This run did not print '{quote.text}'." for quote in self.unprinted]


@dataclass(frozen=True)
class Title:
    text: str


@dataclass(frozen=True)
class Pause:
    pass


@dataclass(frozen=True)
class Expected:
    """The next statement must fail with this number."""

    code: int


@dataclass(frozen=True)
class Workload:
    script: str
    goals: tuple[Limit | Uses, ...] = ()
    fails: Fails | None = None
    variants: tuple[Swaps, ...] = ()  # other values, with which the same goals must be met
    varied: tuple[str, ...] = ()  # the values that they replace

    @property
    def shown(self) -> str:
        """The learner is told which values vary, and not what takes their place."""
        return self.script + (ALSO + ", ".join(self.varied) if self.varied else "")


@dataclass(frozen=True)
class Exercise:
    kind: Kind
    title: str
    task: Prose
    workloads: tuple[Workload, ...]
    goals: tuple[Limit | Adds, ...]  # on what is stored
    hints: tuple[Prose, ...]
    solution: str  # a prediction has none
    source: str
    line: int
    changes: tuple[str, ...]  # to the data, after which the rows must still be right
    before: str  # what runs around a rewrite
    after: str
    questions: tuple[Question, ...]
    because: Prose | None
    is_withheld: bool  # this is a students' copy, without the solution
    knows_rows: bool  # False if it takes the solution to tell which rows are right
    number: int = 0  # in its lesson, from 1


Cue: TypeAlias = Title | Prose | Pause | Expected | Exercise


class Listing(NamedTuple):
    """The SQL of a directive such as @run."""

    directive: str
    line: int
    script: str
    prose: str = ""  # the first paragraph, if prose comes next
    prose_line: int = 0


@dataclass
class _Block:
    """A directive with its text, or else a stretch of prose."""

    name: str
    line: int
    rest: str = ""  # of the directive's own line
    under: list[str] = field(default_factory=list)

    @property
    def body(self) -> str:
        return textwrap.dedent("\n".join(self.under)).rstrip()

    @property
    def text(self) -> str:
        under = "\n".join(self.under) if self.rest else self.body
        return f"{self.rest}\n{under}".rstrip()


def is_heading(comment: Comment) -> bool:
    found = DIRECTIVE.match(comment.text)
    return found is not None and found["name"].lower() == "lesson"


def is_handout(text: str) -> bool:
    return any(found["name"].lower() == "withheld" for found in DIRECTIVE.finditer(text))


def cues(comments: Sequence[Comment], source: str) -> list[Cue]:
    """Read the comment lines that stand between two statements."""
    found: list[Cue] = []
    blocks = list(_blocks(comments, source))
    while blocks:
        block = blocks.pop(0)
        match block.name:
            case "":
                if block.body:
                    found.append(_prose(block.body, block.line, source))
            case "lesson" if block.rest:
                found.append(Title(block.rest))
            case "lesson":
                raise errors.BAD_LESSON(source, block.line, "@lesson needs a title")
            case "pause" if not block.rest:
                found.append(Pause())
            case "pause":
                raise errors.BAD_LESSON(source, block.line, "@pause stands alone on its line")
            case "error":
                if not re.fullmatch("[0-9]{4}", block.rest):
                    problem = "@error takes the error's number, as in @error 2801"
                    raise errors.BAD_LESSON(source, block.line, problem)
                if any(isinstance(cue, Expected) for cue in found):
                    raise errors.BAD_LESSON(source, block.line, "a statement has one @error")
                found.append(Expected(int(block.rest)))
            case Kind.DESIGN | Kind.REWRITE | Kind.PREDICTION:
                parts = []
                while blocks and blocks[0].name in _PARTS:
                    parts.append(blocks.pop(0))
                found.append(_exercise(block, parts, source))
            case _:
                problem = f"@{block.name} must follow @exercise, with no prose or statement between"
                raise errors.BAD_LESSON(source, block.line, problem)
    return found


def listings(comments: Sequence[Comment], source: str) -> Iterator[Listing]:
    blocks = list(_blocks(comments, source))
    for block, following in zip_longest(blocks, blocks[1:]):
        if block.name in _SCRIPTS:
            listing = Listing(block.name, block.line, block.text)
            if following and not following.name:
                paragraph = following.body.partition("\n\n")[0]
                listing = listing._replace(prose=paragraph, prose_line=following.line)
            yield listing


def withheld(comments: Sequence[Comment], source: str, unchecked: Container[int]) -> dict[int, str]:
    """By line, the comments that a students' copy has in place of these.

    `unchecked` has the lines of the exercises whose right rows that copy cannot know.
    """
    changed, mark = dict[int, str](), ""
    for block in _blocks(comments, source):
        if block.name in set(Kind):
            mark = "--@withheld" + " rows" * (block.line in unchecked)
        if block.name in ("solution", "change", "because"):
            changed |= dict.fromkeys(range(block.line, block.line + len(block.under) + 1), "")
        if block.name == "vary":
            hidden = (f"{old} -> {HIDDEN}" for old in read_swaps(block.rest))
            changed[block.line] = f"--@vary {', '.join(hidden)}"
        elif block.name == "solution":
            changed[block.line] = mark
        elif block.name == "ask" and mark:
            changed[block.line], mark = f"{mark}\n--@ask {block.rest}", ""
    return changed


def _blocks(comments: Sequence[Comment], source: str) -> Iterator[_Block]:
    block, last_line = _Block("none", 0), 0
    for line, text in comments:
        directive = DIRECTIVE.match(text)
        runs_on = line == last_line + 1 and block.name in ("", *_RUN_ON)
        if directive or not runs_on:
            if not directive and not text[2:].strip():
                continue
            if block.line:
                yield block
            block = _directive(directive, line, source) if directive else _Block("", line)
        if not directive:
            block.under.append(text[2:].removeprefix(" ").rstrip())
        last_line = line
    if block.line:
        yield block


def _directive(found: re.Match[str], line: int, source: str) -> _Block:
    name = found["name"].lower()
    if name not in _NAMES:
        known = [f"@{name}" for name in _NAMES]
        hint = errors.near_name(f"@{name}", known) or f"There are {', '.join(known)}."
        raise errors.BAD_LESSON(source, line, f"@{name} is not a directive", hint=hint)
    return _Block(name, line, found["rest"].removeprefix(":").strip())


def _prose(text: str, first_line: int, source: str) -> Prose:
    quotes = []
    removed = len(text) - len(text.lstrip("\n"))  # characters so far that the Markdown lacks

    def unmarked(found: re.Match[str]) -> str:
        nonlocal removed
        line = first_line + text.count("\n", 0, found.start())
        shown, bar, sought = (" ".join(p.split()) for p in (found["text"] or "").partition("|"))
        if not shown:
            raise errors.BAD_LESSON(source, line, "[[ needs words to quote, and then ]]")
        if bar and not is_quoted(shown, sought):
            problem = f"'{shown}' must be part of '{sought}', which is what is checked"
            raise errors.BAD_LESSON(source, line, problem)
        start = found.start() - removed
        removed += len(found[0]) - len(shown)
        place = range(start, start + len(shown))
        quotes.append(Quote(sought or shown, bool(found["earlier"]), line, place))
        return shown

    return Prose(_QUOTE.sub(unmarked, text).strip("\n"), tuple(quotes))


def is_quoted(words: str, text: str) -> bool:
    """Whole words and numbers, whatever their case, spacing, bars and thousands separators."""

    def plain(text: str) -> str:
        text = re.sub("[▁-█▏]", " ", text)  # a bar's length is no part of the figures beside it
        return re.sub(r"(?<=\d),(?=\d{3})", "", " ".join(text.lower().split()))

    pattern = rf"(?<!\w)(?<!\d\.){re.escape(plain(words))}(?!\w|\.\d)"
    return re.search(pattern, plain(text)) is not None


def _exercise(head: _Block, parts: Sequence[_Block], source: str) -> Exercise:
    kind = Kind(head.name)
    workloads: list[Workload] = []
    stored: list[Limit | Adds] = []
    questions = []
    for part in parts:
        try:
            if part.name not in _PARTS_OF[kind]:
                raise ValueError(f"@{part.name} has no place in @{kind}")
            if part.name == "withheld" and part.rest not in ("", "rows"):
                raise ValueError("@withheld stands alone, or with the word rows")
            if not part.text.strip() and part.name != "withheld":
                raise ValueError(f"@{part.name} is empty")
            if part.name == "run":
                workloads.append(Workload(part.text.strip()))
            elif part.name == "ask":
                questions.append(read_question(part.rest, part.line))
            elif part.name == "vary":
                _add_variant(workloads, read_swaps(part.rest), kind)
            elif part.name == "goal":
                _add_goal(workloads, stored, read_goal(part.rest, part.line))
        except ValueError as error:
            raise errors.BAD_LESSON(source, part.line, error) from None

    def texts(name: str) -> list[str]:
        return [part.text.strip() for part in parts if part.name == name]

    def prose(name: str) -> tuple[Prose, ...]:
        return tuple(_prose(part.text, part.line, source) for part in parts if part.name == name)

    solutions, withheld = texts("solution"), texts("withheld")
    for is_wrong, problem in (
        (not head.rest, "a title"),
        (kind is not Kind.DESIGN and len(workloads) != 1, "one @run"),
        (not (workloads or stored), "a @run or a @goal"),
        (kind is Kind.PREDICTION and not questions, "an @ask"),
        (len(texts("because")) > 1, "no more than one @because"),
        (kind is not Kind.PREDICTION and len(solutions + withheld) != 1, "one @solution"),
    ):
        if is_wrong:
            hint = "Its parts follow it, with no prose or statement between them."
            raise errors.BAD_LESSON(source, head.line, f"@{kind} needs {problem}", hint=hint)
    return Exercise(
        kind,
        head.rest,
        _prose(head.body, head.line + 1, source),
        tuple(workloads),
        tuple(stored),
        prose("hint"),
        "".join(solutions),
        source,
        head.line,
        changes=tuple(texts("change")),
        before="\n".join(texts("before")),
        after="\n".join(texts("after")),
        questions=tuple(questions),
        because=next(iter(prose("because")), None),
        is_withheld=bool(withheld),
        knows_rows="rows" not in withheld,
    )


def _add_variant(workloads: list[Workload], swaps: Swaps, kind: Kind) -> None:
    if not workloads:
        raise ValueError("@vary needs a @run above it")
    last, loosely = workloads[-1], kind is Kind.REWRITE
    missing = [o for o in swaps if vary(last.script, {o: HIDDEN}, loosely=loosely) == last.script]
    found = [old for old in swaps if old not in missing]
    if missing and not (loosely and found):  # a rewrite may have values that the @run has not
        raise ValueError(f"the @run above has no value {missing[0]}")
    variants = last.variants if HIDDEN in swaps.values() else (*last.variants, swaps)
    varied = tuple(dict.fromkeys((*last.varied, *found)))
    workloads[-1] = replace(last, variants=variants, varied=varied)


def _add_goal(workloads: list[Workload], stored: list[Limit | Adds], goal: Goal | Fails) -> None:
    if isinstance(goal, Adds) or (isinstance(goal, Limit) and goal.is_of_storage):
        stored.append(goal)
    elif not workloads:
        raise ValueError("this goal needs a @run above it")
    elif isinstance(goal, Fails):
        workloads[-1] = replace(workloads[-1], fails=goal)
    else:
        workloads[-1] = replace(workloads[-1], goals=(*workloads[-1].goals, goal))
