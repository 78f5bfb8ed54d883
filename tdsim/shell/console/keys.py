"""Waits for one key."""

from collections.abc import Mapping

from prompt_toolkit import Application
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import FormattedTextControl, Layout, Window

from tdsim.display.terminal import theme

_ALSO = {"enter": (" ", "c-j", "pagedown", "right"), "q": ("Q", "c-c", "c-d")}  # and a clicker's


def choose(choices: Mapping[str, str]) -> str:
    """Show what each key does, and wipe that away once one has been pressed."""
    keys, line = KeyBindings(), list[tuple[str, str]]()
    for choice, meaning in choices.items():
        line += [(theme.PROMPT, choice.replace("enter", "Enter")), (theme.QUIET, f" {meaning}   ")]

        def pressed(event: KeyPressEvent, choice: str = choice) -> None:
            event.app.exit(result=choice)

        for key in (choice, *_ALSO.get(choice, (choice.upper(),))):
            keys.add(key)(pressed)
    window = Window(FormattedTextControl([*line], show_cursor=False), wrap_lines=True)
    try:
        return Application[str](Layout(window), key_bindings=keys, erase_when_done=True).run()
    except EOFError:
        return "q"
