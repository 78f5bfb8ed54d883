"""The loop that takes text in and sends parts out, its dot commands, and the `tdsim` command.

    parts = []
    Shell(Context(session, Unattended(parts.append))).run(Script("a name", ".skew Sale"))

Only cli.py and console/ need a terminal.
"""

DATA_FORMATS = ("csv", "json", "markdown")  # for other programs to read
FORMATS = ("table", *DATA_FORMATS, "bteq")
COMMAND_LINE = "-c"  # the name of a script that is given there
