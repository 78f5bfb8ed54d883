"""Starts the server, prints its links, and stops it at Ctrl-C."""

import asyncio
import os
import signal
import socket
import tempfile
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import uvicorn
from starlette.exceptions import HTTPException

from tdsim import errors, files
from tdsim.amps.pool import MAX_AMPS
from tdsim.classroom.progress import FILE_NAME
from tdsim.dataclass import dataclass
from tdsim.workbench import limits
from tdsim.workbench.limits import Ration
from tdsim.workbench.messages import ListTables, Setup
from tdsim.workbench.server import addresses
from tdsim.workbench.server.app import application
from tdsim.workbench.server.room import HOST, Room

_OPEN_IT = (
    "Only this computer can open these links. To open the class to the room, add --host 0.0.0.0."
)
_NOT_SECRET = "The connection is not encrypted, so use a network that you trust."


@dataclass(frozen=True)
class Options:
    host: str
    port: int
    class_folder: Path | None = None
    database: Path | None = None
    amps: int | None = None
    demo: bool = False
    ansi_mode: bool = False
    encoding: str = "UTF-8"


def serve(options: Options, ration: Ration | None = None) -> None:
    if options.amps is not None and not 1 <= options.amps <= MAX_AMPS:
        raise errors.MISUSE(f"--amps must be from 1 to {MAX_AMPS:,}.")
    is_class = options.class_folder is not None
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the workers never use those threads
    if is_class:  # Arrow's own pool would keep tens of spare megabytes in each of them
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    with ExitStack() as stack:
        listener = stack.enter_context(addresses.listen(options.host, options.port))
        setup = Setup(
            _folder(options.class_folder, stack),
            options.database,
            options.amps,
            options.demo,
            options.ansi_mode,
            options.encoding,
            shared_progress=None if is_class else files.state_file(FILE_NAME),
        )
        ration = ration or (limits.IN_CLASS if is_class else limits.ALONE)
        room = Room(setup, ration, is_class=is_class)
        stack.enter_context(closing(room.records))
        # uvicorn raises a signal again once it has stopped. SIGTERM would then end the process
        # on the spot, and leave the uploads in the temporary folder.
        usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
        stack.callback(signal.signal, signal.SIGTERM, usual)
        with suppress(KeyboardInterrupt):
            asyncio.run(_run(room, listener, options.host))


def _folder(of_class: Path | None, stack: ExitStack) -> Path:
    if of_class is None:
        scratch = tempfile.TemporaryDirectory(prefix="tdsim-", ignore_cleanup_errors=True)
        return Path(stack.enter_context(scratch))
    with files.worded("write", of_class):
        of_class.mkdir(parents=True, exist_ok=True)
        (of_class / "lessons").mkdir(exist_ok=True)
        (of_class / "students").mkdir(mode=0o700, exist_ok=True)
        (of_class / "class.sqlite").touch(mode=0o600)  # it has the secrets
    return of_class.absolute()


async def _run(room: Room, listener: socket.socket, host: str) -> None:
    address, port = listener.getsockname()[:2]
    roots, is_open = addresses.roots(address, port), not addresses.is_loopback(address)
    class_links = [f"{root}/?key={room.secrets.students}" for root in roots]
    app = application(room, port, addresses.names(host, address), class_links, is_open)
    try:
        # A first worker reports a bad --db. After an installation it also builds the parser's
        # tables, which a class's workers would otherwise each be building at once.
        await room.seat(HOST).do(ListTables("own"))
        if room.is_class:
            lines = [f"Students: {link}" for link in class_links]
            lines.append(
                f"Teacher, to keep to yourself: {roots[0]}/teacher?key={room.secrets.host}"
            )
            lines.append(_NOT_SECRET if is_open else _OPEN_IT)
        else:
            lines = [f"The workbench is at {root}/?key={room.secrets.host}" for root in roots]
            lines += [
                f"Whoever has the link can read and write your files. {_NOT_SECRET}"
            ] * is_open
        print(*lines, "Ctrl-C stops it.", sep="\n", flush=True)
        config = uvicorn.Config(
            app,
            log_level="warning",  # its log of requests would have the secrets in it
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_keep_alive=60,
            timeout_graceful_shutdown=2,
        )
        await _Server(config, room).serve([listener])
    except HTTPException as error:
        raise errors.MISUSE(error.detail) from None
    finally:
        await room.close()


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, room: Room) -> None:
        super().__init__(config)
        self._room = room

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self._room.close()  # first, since browsers that wait for news would hold it up
        await super().shutdown(sockets)
