"""tdsim's own dot commands. Importing this package registers them, and BTEQ's.

To add one, write a function under `@command` in a module that is imported here: see docs/code.md.
"""

from tdsim.shell.bteq.commands import flow, procedures, settings, transfer
from tdsim.shell.commands import (
    advise,
    amps,
    classroom,
    data,
    general,
    help,
    sessions,
    storage,
    tuning,
)
from tdsim.shell.registry import COMMANDS, find, names, run

__all__ = [
    "COMMANDS",
    "advise",
    "amps",
    "classroom",
    "data",
    "find",
    "flow",
    "general",
    "help",
    "names",
    "procedures",
    "run",
    "sessions",
    "settings",
    "storage",
    "transfer",
    "tuning",
]
