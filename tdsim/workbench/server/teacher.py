"""The calls that the teacher's page makes. Each needs the teacher's secret."""

import time
from collections.abc import Awaitable, Callable
from itertools import count
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from tdsim import errors
from tdsim.dataclass import dataclass
from tdsim.shell import files
from tdsim.workbench import shelf
from tdsim.workbench.limits import REQUEST_BYTES
from tdsim.workbench.messages import Vet
from tdsim.workbench.server import progress, uploads
from tdsim.workbench.server.requests import number_in, read, room_of
from tdsim.workbench.server.room import HOST, Room

_Call = Callable[[Request], Awaitable[Response]]


@dataclass(frozen=True)
class _Choice:
    key: str


def routes(page: _Call) -> list[Route]:
    gets = {"": page, "/class": _class, "/student": _student, "/marks.csv": _marks}
    posts = {"/assign": _assign, "/lesson": _add_lesson}
    return [
        Route(f"/teacher{path}", _for_teacher(call), methods=[method], max_body_size=REQUEST_BYTES)
        for method, calls in (("GET", gets), ("POST", posts))
        for path, call in calls.items()
    ]


def _for_teacher(call: _Call) -> _Call:
    async def guarded(request: Request) -> Response:
        if not request.state.is_host:
            raise HTTPException(403, "This needs the teacher's link.")
        return await call(request)

    return guarded


async def _class(request: Request) -> Response:
    room = room_of(request)
    return JSONResponse(
        {
            "now": time.time(),
            "links": request.app.state.class_links,
            "isOpenToRoom": request.app.state.is_open_to_room,
            "assigned": next(reversed(room.assigned), None),
            "students": [progress.of(room, student) for student in room.records.students()],
        }
    )


async def _student(request: Request) -> Response:
    return JSONResponse(room_of(request).records.statements(number_in(request, "seat")))


async def _marks(request: Request) -> Response:
    disposition = {"Content-Disposition": 'attachment; filename="marks.csv"'}
    return Response(progress.marks_csv(room_of(request)), 200, disposition, "text/csv")


async def _assign(request: Request) -> Response:
    room, choice = room_of(request), await read(request, _Choice)
    if not shelf.find(choice.key, room.lessons):
        raise HTTPException(404, "There is no such lesson.")
    room.assign(choice.key)
    return JSONResponse({})


async def _add_lesson(request: Request) -> Response:
    """The lesson is run first, so that a slip in it reaches the teacher and not the class."""
    room = room_of(request)
    assert room.lessons is not None
    path = room.lessons / uploads.safe_name(request.query_params.get("name", ""), (".sql",))
    if shelf.in_course(path.name):
        path = path.with_stem(f"{path.stem}-own")
    try:
        text = files.decode(await request.body(), "UTF-8", path.name)
    except errors.Error as error:
        raise HTTPException(422, f"{error.message} Save it as UTF-8.") from error
    await room.seat(HOST).do(Vet(path, text))
    path = _place_for(room, path, text.encode())
    uploads.write(path, text.encode())
    room.assign(path.name)
    return JSONResponse({"key": path.name})


def _place_for(room: Room, wanted: Path, lesson: bytes) -> Path:
    """Marks and bookmarks go by the file's name, so a lesson that has any is never replaced."""
    taken, path, numbers = progress.lessons_taken(room), wanted, count(2)
    while path.name.casefold() in taken and not (path.is_file() and path.read_bytes() == lesson):
        path = wanted.with_stem(f"{wanted.stem}-{next(numbers)}")
    return path
