"""Hands long output to the user's pager."""

import os
import shutil
import subprocess

from tdsim.shell import interrupts

# Show colours, leave the last page on the screen, and say how to get out.
_LESS = "-FRX -Ps?eThe end:Space shows more., and q goes back to the prompt$ "
_CANNOT_START = (126, 127, 9009)  # what sh and cmd return for a command that they cannot run


def page(text: str) -> bool:
    """Show text in the user's pager, or in less. False if there is none, or it cannot start."""
    command = os.environ.get("PAGER") or (shutil.which("less") and "less")
    if not command:
        return False
    settings = os.environ | {"LESS": _LESS + os.environ.get("LESS", "")}
    with (
        subprocess.Popen(command, shell=True, stdin=subprocess.PIPE, env=settings) as pager,
        interrupts.held(),
    ):
        # Ctrl-C is the pager's: it has the terminal, and must be the one to give it back.
        pager.communicate(text.encode(errors="backslashreplace"))
    return pager.returncode not in _CANNOT_START
