"""The process's own standard streams, any of which may be a terminal.

prompt_toolkit is slow to load, so it is imported only once there is something to ask.
"""

import sys
from collections.abc import Mapping

from tdsim.shell.console.pager import page
from tdsim.shell.context import Context
from tdsim.shell.frontends import TextStreams


class Console(TextStreams):
    def __init__(self, format: str) -> None:
        super().__init__(sys.stdout, sys.stderr, format)
        self.pager = page
        if sys.stdin.isatty() and sys.stdout.isatty():
            self.keyboard = _Keyboard()

    def open_prompt(self, context: Context) -> None:
        from tdsim.shell.console import prompt

        self.keyboard = _Keyboard()  # someone is there, even if the answers go to a file
        prompt.welcome(context, self.err)
        prompt.interact(context)


class _Keyboard:
    def choose(self, choices: Mapping[str, str]) -> str:
        from tdsim.shell.console import keys

        return keys.choose(choices)

    def confirm(self, question: str) -> bool:
        from tdsim.shell.console import prompt

        return prompt.confirm(question)

    def ask(self, label: str, *, secret: bool) -> str:
        from tdsim.shell.console import prompt

        return prompt.ask(label, secret=secret)

    def edit(self, context: Context, text: str) -> str | None:
        from tdsim.shell.console import prompt

        return prompt.edited(context, text)

    def interact(self, context: Context) -> None:
        from tdsim.shell.console import prompt

        prompt.interact(context)
