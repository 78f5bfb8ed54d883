"""The interactive prompt."""

import os
import sys
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.application import get_app
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.buffer import CompletionState
from prompt_toolkit.completion import CompleteEvent, DynamicCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.enums import EditingMode
from prompt_toolkit.filters import completion_is_selected, emacs_mode, is_searching
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.history import FileHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout.processors import PasswordProcessor, TabsProcessor

from tdsim import errors, files
from tdsim.dataclass import dataclass
from tdsim.display.parts import Gap, Note, Statement, cautions_of
from tdsim.display.terminal import theme
from tdsim.display.terminal.screen import Screen
from tdsim.display.text import strong, visible, width_of
from tdsim.explain.layout import counted
from tdsim.shell import commands
from tdsim.shell.commands.amps import describe
from tdsim.shell.console.colours import SqlLexer
from tdsim.shell.console.menu import SqlCompleter
from tdsim.shell.context import Context
from tdsim.shell.failures import failure_of
from tdsim.shell.loop import Script, Shell
from tdsim.shell.splitter import Piece, PieceKind, split, without_passwords
from tdsim.syntax.nodes import Explain
from tdsim.syntax.parser import parse
from tdsim.syntax.tokens import Kind, Token, significant_tokens
from tdsim.version import __version__

_MENU_ROWS = 6
_OPENINGS = {"'": ("quote", "'"), '"': ("quoted name", '"'), "/*": ("comment", "*/")}


def _with_folder(path: Path) -> Path:
    """Only its owner may read the folder, since the history can hold private values."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


class _History(FileHistory):
    """Keeps passwords out, and does without the file if that cannot be used."""

    def __init__(self) -> None:
        self._path = files.state_file("history")
        super().__init__(self._path)

    def append_string(self, string: str) -> None:
        super().append_string(without_passwords(string, commands.names()))

    def load_history_strings(self) -> list[str]:
        try:
            return list(super().load_history_strings())
        except OSError:
            return []

    def store_string(self, string: str) -> None:
        lines = ["", f"# {datetime.now()}", *(f"+{line}" for line in string.split("\n"))]
        with suppress(OSError, errors.Error):
            files.append(_with_folder(self._path), (f"{line}\n" for line in lines), newline="\n")


@dataclass(frozen=True)
class _Explain:
    """The explain key was pressed, with this typed so far."""

    draft: Document


def interact(context: Context) -> None:
    """Read and answer until .quit or Ctrl-D, or, where a script is waiting, until .next."""
    shell, is_holding = Shell(context), context.lesson.waiting
    context.at_prompt = True
    prompt, draft = _prompt(context), Document()
    while not context.quitting and context.lesson.waiting == is_holding:
        editing, context.editing = context.editing, False
        default, draft = Document(context.last_request) if editing else draft, Document()
        try:
            typed = _read(context, prompt, default, editing)
            if isinstance(typed, _Explain):
                draft = typed.draft
                _explain(context, draft)
            else:
                shell.run(Script(None, ".help" if _asks_for_help(typed) else typed))
        except KeyboardInterrupt:
            continue
        except EOFError:
            return


def _read(
    context: Context, prompt: "PromptSession[str | _Explain]", default: Document, editing: bool
) -> str | _Explain:
    """In a blocked session, Ctrl-C with nothing to drop gives up the request."""
    try:
        return prompt.prompt(default=default, pre_run=_open_editor if editing else None)
    except KeyboardInterrupt:
        if context.client.sent and not prompt.default_buffer.text:
            return f".abort {context.session.name}"
        raise


def edited(context: Context, text: str) -> str | None:
    """Let the user change a statement. None if they give up."""
    try:
        typed = _prompt(context).prompt(default=text)
    except (KeyboardInterrupt, EOFError):
        return None
    return typed if isinstance(typed, str) else None


def confirm(question: str) -> bool:
    """Ask a question to which anything but yes, even Ctrl-C, is no."""
    try:
        answer = PromptSession[str]().prompt([(theme.HINT, f"{visible(question)} [y/N] ")])
    except (KeyboardInterrupt, EOFError):
        return False
    return answer.strip().lower() in ("y", "yes")


def ask(label: str, *, secret: bool) -> str:
    """One line, which no history keeps. A secret one is not echoed."""
    echo = [PasswordProcessor(" ")] if secret else []
    try:
        return PromptSession[str](input_processors=[*echo]).prompt(f"{label}: ")
    except EOFError:
        return ""


def _prompt(context: Context) -> "PromptSession[str | _Explain]":
    return PromptSession(
        lambda: _message(context),
        multiline=True,
        prompt_continuation=_continuation,
        bottom_toolbar=lambda: _toolbar(context),
        key_bindings=_key_bindings(),
        vi_mode=_prefers_vi(),
        history=_History(),
        auto_suggest=AutoSuggestFromHistory(),
        search_ignore_case=True,
        completer=DynamicCompleter(
            lambda: SqlCompleter(context.session, [client.name for client in context.clients])
        ),
        reserve_space_for_menu=_MENU_ROWS,
        tempfile_suffix=".sql",
        input_processors=[TabsProcessor(char1=" ", char2=" ")],
        lexer=SqlLexer(),
    )


def _open_editor() -> None:
    if sys.platform == "win32":  # prompt_toolkit knows only the editors of Unix
        os.environ.setdefault("EDITOR", "notepad")
    get_app().current_buffer.open_in_editor()


def _asks_for_help(text: str) -> bool:
    return text.strip().rstrip(";").lower() in ("help", "?")


def _explain(context: Context, draft: Document) -> None:
    """Explain the statement that the cursor is in or after, or else the last one that was run."""
    names = commands.names()
    begun = sum(p.kind is PieceKind.REQUEST for p in split(draft.text_before_cursor, names))
    requests = [p.text for p in split(draft.text, names) if p.kind is PieceKind.REQUEST]
    sql = requests[max(min(begun, len(requests)) - 1, 0)] if requests else context.last_request
    if not sql:
        context.show(Note("Type a statement, and F5 shows its plan without running it."))
        return
    context.show(Statement(sql, "", None, 1))
    # A draft that cannot be explained must not cost the user an open transaction.
    try:
        sql = _explained(sql)
        trial = context.session.scratch()
        trial.diagnostics = context.session.diagnostics
        results = trial.execute(sql)
    except errors.Error as error:
        context.show(failure_of(error, Piece(PieceKind.REQUEST, sql, 1)))
    else:
        context.show(*map(context.on_screen, results), *cautions_of(results[-1]))
    context.show(Gap())


def _explained(sql: str) -> str:
    """Each statement of a request gets its own EXPLAIN, so that none of them is run."""
    request = parse(sql)
    starts = [node.span.start for node in request.statements if not isinstance(node, Explain)]
    for start in reversed(starts):
        sql = f"{sql[:start]}EXPLAIN {sql[start:]}"
    return sql


def welcome(context: Context, screen: Screen) -> None:
    amps = counted(context.session.amp_count, "AMP")
    file = context.session.system.file
    kept = f"kept in {file.path.name!r}" if file else "in memory"
    screen.prose(strong(f"tdsim {__version__}: Teradata SQL on {amps}, {kept}."))
    screen.prose("End SQL with ;   .tables lists tables, .help commands, and Ctrl-D leaves.")
    if not context.session.objects():
        screen.prose("The system is empty: .demo loads the sample database.")
    screen.prose("For a five-minute tour: .run file = tour.sql   For the course: .lesson")
    screen.line()


def _message(context: Context) -> StyleAndTextTuples:
    session = context.session
    name = "[lesson] " * bool(context.lesson.label) + visible(session.database)
    if context.has_several_sessions:
        name = f"[{session.name}{', blocked' * bool(context.client.sent)}] {name}"
    return [(theme.PROMPT, name + ("*> " if session.in_transaction else "> "))]


@lru_cache(maxsize=1)
def _left_open(text: str) -> Token | None:
    """The quote or comment that has swallowed the rest of the text, semicolons and all."""
    *_, last = (None, *split(text, commands.names()))
    if last is None or last.finished:
        return None
    *_, token = (None, *significant_tokens(last.text))
    return token if token and token.kind is Kind.UNCLOSED else None


def _opening(token: Token) -> str:
    return next(opening for opening in _OPENINGS if token.text.startswith(opening))


def _continuation(width: int, line: int, _wraps: int) -> StyleAndTextTuples:
    """A line that begins inside a quote or a comment shows what opened it."""
    text = get_app().current_buffer.text
    token = _left_open(text)
    if token and line >= text.rstrip().count("\n") + 1 - token.text.count("\n"):
        return [(theme.HINT, f"{_opening(token)}> ".rjust(width))]
    return [(theme.QUIET, "...> ".rjust(width))]


def _toolbar(context: Context) -> str:
    session, app = context.session, get_app()
    text = app.current_buffer.text
    # While a quote is first being typed, it is open for good reason.
    if (token := _left_open(text)) and ("\n" in token.text or text.endswith(("\n", ";"))):
        what, closing = _OPENINGS[_opening(token)]
        return f" A {what} is open: {closing} closes it, and Ctrl-C drops the statement."
    parts = [visible(session.database), describe(session)]
    if session.in_transaction:
        parts.append("transaction open")
    if blocked := [client.name for client in context.clients if client.sent]:
        parts.append(f"blocked: {', '.join(blocked)}")
    if context.export:
        parts.append("exporting")
    lesson = context.lesson
    parts += ["recording"] * bool(lesson.recording) + [visible(lesson.label)] * bool(lesson.label)
    parts += [".next goes on"] * lesson.waiting
    mode = app.vi_state.input_mode.value.removeprefix("vi-")
    parts += ["F5 explain", f"F4 vi: {mode if app.editing_mode is EditingMode.VI else 'off'}"]
    # On a narrow screen whole parts go, and first the database, which the prompt also names.
    for spare in (parts[0], visible(lesson.label), parts[-1], parts[-2]):
        if spare and width_of(" | ".join(parts)) >= app.output.get_size().columns:
            parts.remove(spare)
    return " " + " | ".join(parts)


def _prefers_vi() -> bool:
    try:
        return files.state_file("keys").read_bytes().strip() == b"VI"
    except OSError:
        return False


def _key_bindings() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter", filter=~is_searching & ~completion_is_selected)
    def run_or_continue(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        finished = all(piece.finished for piece in split(buffer.text, commands.names()))
        if finished or _asks_for_help(buffer.text):
            buffer.validate_and_handle()
        else:
            buffer.newline(copy_margin=False)

    @keys.add("enter", filter=~is_searching & completion_is_selected)
    def take_completion(event: KeyPressEvent) -> None:
        event.current_buffer.complete_state = None

    # With vi keys, Escape and then Enter is the usual way to run a line.
    @keys.add("escape", "enter", filter=emacs_mode)
    def add_line(event: KeyPressEvent) -> None:
        event.current_buffer.newline(copy_margin=False)

    # The usual binding completes in the background, and loses a Tab that comes hard on a letter.
    @keys.add("tab", filter=~is_searching & ~completion_is_selected)
    def complete_or_indent(event: KeyPressEvent) -> None:
        buffer, document = event.current_buffer, event.current_buffer.document
        if document.cursor_position_row and not document.current_line_before_cursor.strip():
            buffer.insert_text("    ")
            return
        asked = CompleteEvent(completion_requested=True)
        completions = list(buffer.completer.get_completions(document, asked))
        if len(completions) == 1:
            buffer.apply_completion(completions[0])
        elif completions:
            buffer.complete_state = CompletionState(document, completions)
            buffer.complete_next()

    @keys.add("f4")
    def switch_keys(event: KeyPressEvent) -> None:
        app = event.app
        app.editing_mode = (
            EditingMode.EMACS if app.editing_mode is EditingMode.VI else EditingMode.VI
        )
        with suppress(OSError, errors.Error):
            files.write_text(_with_folder(files.state_file("keys")), app.editing_mode.value)

    @keys.add("f5", filter=~is_searching)
    def explain(event: KeyPressEvent) -> None:
        event.app.exit(result=_Explain(event.current_buffer.document))

    return keys
