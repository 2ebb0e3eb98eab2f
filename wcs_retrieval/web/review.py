"""The review page's routes. They answer only the page itself, on this machine."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import xxhash
from fastapi import FastAPI, Request, Response
from fastapi.responses import PlainTextResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, StringConstraints

from wcs_retrieval.base.errors import WcsError, first_line
from wcs_retrieval.model.scorers.examples import text_key
from wcs_retrieval.review.session import Question, Session
from wcs_retrieval.training.examples.reading import AT_RANDOM, NO_LABEL
from wcs_retrieval.web.gate import is_loopback

_MOST_BYTES = 20_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class About(BaseModel):
    id: str


class Answer(About):
    label: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]


def review_app(
    session: Session, source: str, rows: int, jobs: Mapping[str, Callable[[], str]]
) -> FastAPI:
    """`jobs` are what the buttons start. Each returns a sentence on what it did."""
    app, worker, judge = FastAPI(openapi_url=None), ThreadPoolExecutor(1), ThreadPoolExecutor(1)
    asked: dict[str, Question] = {}  # Another tab may answer a question from long ago.
    started: list[Future[str]] = []

    def recall(about: About) -> Question:
        if about.id not in asked:
            raise WcsError("wcs-review has been started again. Reload the page.")
        return asked[about.id]

    def judge_on(steps: Iterator[object]) -> None:
        """Each step is a job of its own, so that Ctrl-C waits for only one."""
        if next(steps, None):
            judge.submit(judge_on, steps)

    @app.get("/api/question")
    def state() -> dict[str, Any]:
        reading, question, own = not session.pool.is_whole, session.question(), session.answers.own
        if question:
            asked[_id(question.text)] = question
            judge.submit(judge_on, session.judge_ahead())
        return {
            "source": source,
            "examples": str(session.answers.path),
            "answers": len(session.answers.examples),
            "reading": reading,
            "no_label": NO_LABEL,
            "last": {"id": _id(own[-1].text), "label": own[-1].labels[0]} if own else None,
            "question": question
            and {
                "id": _id(question.text),
                "text": question.text,
                "at_random": question.at_random,
                "labels": [
                    {"name": name, "score": score} for name, score in question.labels.items()
                ],
            },
        }

    @app.post("/api/answer")
    def answer(given: Answer) -> dict[str, Any]:
        session.answer(recall(given), given.label)
        return state()

    @app.post("/api/skip")
    def skip(about: About) -> dict[str, Any]:
        session.skip(recall(about))
        return state()

    @app.post("/api/undo")
    def undo(about: About) -> dict[str, Any]:
        for one in session.answers.own:
            if _id(one.text) == about.id:
                session.undo(one.text, one.picked == AT_RANDOM)
        return state()

    @app.get("/api/progress")
    def progress() -> dict[str, Any]:
        return asdict(session.progress()) | {"rows": rows, "job": _outcome(started)}

    @app.post("/api/{job}")
    def start(job: str) -> dict[str, Any]:
        if job not in jobs:
            raise WcsError("There is no such job.")
        started.append(worker.submit(jobs[job]))
        return _outcome(started)

    for fault in (WcsError, OSError):
        app.add_exception_handler(fault, lambda _, error: PlainTextResponse(str(error), 409))
    app.middleware("http")(_guard)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app


async def _guard(request: Request, onward: Callable[[Request], Awaitable[Response]]) -> Response:
    """Another site's page can send requests here, or point a name of its own at loopback."""
    headers, own = request.headers, f"http://{request.headers.get('host')}"
    is_opening = request.method == "GET" and request.url.path == "/"
    if not is_loopback(request.url.hostname or "") or not (
        is_opening
        or (
            headers.get("origin", own) == own
            and headers.get("sec-fetch-site", "none") in ("same-origin", "none")
        )
    ):
        return PlainTextResponse("Only the review page, on this machine, is answered.", 403)
    if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > _MOST_BYTES:
        return PlainTextResponse(f"A request holds at most {_MOST_BYTES:,} bytes.", 413)
    response = await onward(request)
    response.headers.update(_HEADERS)
    return response


def _id(text: str) -> str:
    return xxhash.xxh3_64_hexdigest(text_key(text).encode(errors="ignore"))


def _outcome(started: list[Future[str]]) -> dict[str, Any]:
    if not started or not started[-1].done():
        return {"running": bool(started), "message": "Working\u2026" if started else ""}
    error = started[-1].exception()
    return {"running": False, "message": first_line(error) if error else started[-1].result()}
