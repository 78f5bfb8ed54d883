"""Runs tdsim in a real pseudo-terminal, and reads it off an emulated screen."""

import os
import sys

import pexpect
import pyte
import pytest

ROWS, COLUMNS = 150, 80
CTRL_C, CTRL_D, CTRL_R, ESCAPE = "\x03", "\x04", "\x12", "\x1b"
UP, RIGHT, F4, F5 = "\x1b[A", "\x1b[C", "\x1bOS", "\x1b[15~"


class Terminal:
    def __init__(self, home, *arguments, **variables):
        inherited = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        own = {"HOME": str(home), "XDG_STATE_HOME": str(home), "TERM": "xterm-256color"}
        self.screen = pyte.Screen(COLUMNS, ROWS)
        self._stream = pyte.ByteStream(self.screen)
        self.child = pexpect.spawn(
            sys.executable,
            ["-m", "tdsim", *arguments],
            env=inherited | own | variables,
            dimensions=(ROWS, COLUMNS),
        )
        # A terminal answers when asked where its cursor is.
        self.screen.write_process_input = self.child.send
        self.answers("Ctrl-D leaves")

    @property
    def text(self):
        lines = (line.rstrip() for line in self.screen.display if "F5 explain" not in line)
        return "\n".join(lines).rstrip()

    @property
    def toolbar(self):
        return self.screen.display[-1]

    def wait_until(self, holds):
        while not holds(self.text):
            try:
                self._stream.feed(self.child.read_nonblocking(65536, timeout=30))
            except (pexpect.TIMEOUT, pexpect.EOF):
                pytest.fail(f"The screen stayed at:\n{self.text}")

    def answers(self, phrase):
        """Wait for the phrase, and then for a fresh prompt."""
        self.wait_until(lambda text: phrase in text and text.endswith(">"))

    def type(self, keys):
        self.child.send(keys)

    def colour_of(self, phrase):
        row, line = next((n, line) for n, line in enumerate(self.screen.display) if phrase in line)
        return self.screen.buffer[row][line.index(phrase)].fg

    def leave(self, keys=CTRL_D):
        self.type(keys)
        self.child.expect(pexpect.EOF)
        self.child.close()
        return self.child.exitstatus


@pytest.fixture(name="start")
def start_fixture(tmp_path):
    terminals = []

    def start(*arguments, **variables):
        terminals.append(Terminal(tmp_path, *arguments, **variables))
        return terminals[-1]

    yield start
    for terminal in terminals:
        terminal.child.close(force=True)
