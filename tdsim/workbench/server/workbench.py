"""The calls that the workbench's page makes."""

import asyncio
from secrets import token_hex

from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from tdsim.classroom import progress
from tdsim.dataclass import dataclass
from tdsim.shell.splitter import without_passwords
from tdsim.syntax.keywords import KEYWORDS
from tdsim.workbench import messages as jobs
from tdsim.workbench import shelf
from tdsim.workbench.limits import DRAFT_BYTES, REQUEST_BYTES, Ration
from tdsim.workbench.messages import Job, SpaceName
from tdsim.workbench.server import uploads
from tdsim.workbench.server.requests import (
    cookies_of,
    number_in,
    read,
    room_of,
    seat_of,
    student_of,
)

_JOBS: dict[str, type[Job]] = {
    "run": jobs.Run,
    "close-session": jobs.CloseSession,
    "open-lesson": jobs.OpenLesson,
    "step": jobs.Step,
    "inspect": jobs.Inspect,
    "rows": jobs.Rows,
    "complete": jobs.Complete,
    "tables": jobs.ListTables,
    "preview": jobs.Preview,
}
_DOWNLOADS = ("csv", "json", "parquet")
_HISTORY = 200  # statements that the side panel lists
_DRAFTS = 8  # editors whose text is kept


@dataclass(frozen=True)
class _Draft:
    """What is in an editor."""

    space: SpaceName
    session: str
    text: str


@dataclass(frozen=True)
class _Joining:
    name: str
    code: str = ""


def routes(ration: Ration) -> list[Route]:
    posts = {"do/{job}": _do, "cancel": _cancel, "join": _join, "leave": _leave}
    gets = {"about": _about, "news": _news, "course": _course, "history": _history}
    return [
        *(
            Route(f"/api/{path}", call, methods=["POST"], max_body_size=REQUEST_BYTES)
            for path, call in posts.items()
        ),
        *(Route(f"/api/{path}", call) for path, call in gets.items()),
        Route("/api/download", _download),
        Route("/api/draft", _draft, methods=["POST"], max_body_size=DRAFT_BYTES),
        Route("/api/upload", _upload, methods=["POST"], max_body_size=ration.upload_bytes),
    ]


async def _about(request: Request) -> Response:
    room, seat, student = room_of(request), seat_of(request), student_of(request)
    return JSONResponse(
        {
            "seat": seat.number,
            "student": student and {"name": student["name"], "code": student["code"]},
            "isClass": room.is_class,
            "keywords": sorted(KEYWORDS),
            "drafts": room.records.value(seat.number, "drafts") or {},
            "uploadBytes": seat.ration.upload_bytes,
        }
    )


async def _news(request: Request) -> Response:
    version, after = request.query_params.get("version", ""), number_in(request, "after")
    news = await seat_of(request).news(version, after)
    return JSONResponse({**news, "assigned": next(reversed(room_of(request).assigned), None)})


async def _do(request: Request) -> Response:
    seat = seat_of(request)
    if not (form := _JOBS.get(request.path_params["job"])):
        raise HTTPException(404)
    return JSONResponse(await seat.do(await read(request, form)))


async def _cancel(request: Request) -> Response:
    seat_of(request).cancel()
    return JSONResponse({})


async def _draft(request: Request) -> Response:
    seat, draft = seat_of(request), await read(request, _Draft)
    records, text = (
        room_of(request).records,
        await asyncio.to_thread(without_passwords, draft.text, ()),
    )
    drafts = records.value(seat.number, "drafts") or {}
    drafts.pop(name := f"{draft.space} {draft.session[:40]}", None)
    drafts[name] = text
    records.set_value(seat.number, "drafts", dict(list(drafts.items())[-_DRAFTS:]))
    return JSONResponse({})


async def _history(request: Request) -> Response:
    return JSONResponse(room_of(request).records.statements(seat_of(request).number, _HISTORY))


async def _course(request: Request) -> Response:
    lessons, standings = shelf.lessons(room_of(request).lessons), seat_of(request).standings()
    coming = progress.coming(lessons, standings)
    return JSONResponse(
        [
            {
                "key": lesson.key,
                "number": lesson.number,
                "part": lesson.part,
                "title": lesson.title,
                "isNext": lesson is coming,
                "exercises": [
                    {"title": title, "isPassed": is_passed}
                    for title, is_passed in zip(
                        lesson.exercises, progress.passed(lesson, standings), strict=True
                    )
                ],
            }
            for lesson in lessons
        ]
    )


async def _upload(request: Request) -> Response:
    seat = seat_of(request)
    given = request.query_params.get("name", "")
    name = uploads.safe_name(given, uploads.DATA_FILES + uploads.SCRIPTS)
    await asyncio.to_thread(uploads.keep, seat.setup.uploads / name, await request.body())
    return JSONResponse({"file": name, "isScript": name.endswith(uploads.SCRIPTS)})


async def _download(request: Request) -> Response:
    seat, format = seat_of(request), request.query_params.get("format")
    if format not in _DOWNLOADS:
        raise HTTPException(400, f"The formats are {', '.join(_DOWNLOADS)}.")
    path = seat.setup.folder / f"download-{token_hex(6)}.{format}"
    await seat.do(jobs.Save(request.query_params.get("answer", ""), path))
    return FileResponse(path, filename=f"answer.{format}", background=BackgroundTask(path.unlink))


async def _join(request: Request) -> Response:
    room, joining = room_of(request), await read(request, _Joining)
    if not room.is_class:
        raise HTTPException(404)
    return _with_seat(request, room.join(joining.name, joining.code))


async def _leave(request: Request) -> Response:
    """For a computer that the next student will use."""
    return _with_seat(request, "")


def _with_seat(request: Request, token: str) -> Response:
    cookies = cookies_of(request)
    return JSONResponse({}, headers={"Set-Cookie": cookies.header(cookies.seat, token)})
