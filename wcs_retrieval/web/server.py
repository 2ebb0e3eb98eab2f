"""A classifier over HTTP."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Annotated, Any, Literal

import fastapi
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, BeforeValidator, Field

from wcs_retrieval.apply.table import Request, label_table
from wcs_retrieval.model import Classifier
from wcs_retrieval.tables.table import Row, Table, numbered
from wcs_retrieval.tables.texts import Texts
from wcs_retrieval.web.batching import Batcher, Failed, Job, QueueFull
from wcs_retrieval.web.gate import Gate
from wcs_retrieval.web.limits import Limits
from wcs_retrieval.web.metrics import Metrics


class Answer(BaseModel, extra="allow"):
    """The columns that wcs-classify adds. With --multi-label, both are lists."""

    label: str | list[str] | None
    score: float | list[float] | None


class Scored(BaseModel):
    label: str
    score: float


class Refusal(BaseModel):
    detail: str


def _whole(value: object) -> object:
    """JSON Schema counts 3.0 as an integer, but not "3" or true."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


class Parameters(BaseModel, extra="forbid"):
    top_k: Annotated[int, Field(ge=1, strict=True), BeforeValidator(_whole)] | None = None
    function_to_apply: Literal["softmax"] | None = None


_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Refusal, "description": description}
    for status, description in {
        400: "The body cannot be read",
        401: "The key is missing or wrong",
        403: "There is no key, and the server was not called by a loopback name",
        408: "The body took too long",
        413: "The body is too large",
        422: "The body has the wrong form, or too many texts",
        503: "The queue is full",
    }.items()
}


def create_app(
    classifier: Classifier, request: Request, limits: Limits, key: str | None
) -> fastapi.FastAPI:
    metrics = Metrics()

    def work(texts: list[str], asked: Request) -> list[Row]:
        given = Table(["text"], lambda: numbered({"text": text} for text in texts))
        table, summary = label_table(classifier, Texts(given, ["text"]), asked)
        rows = [{name: row[name] for name in table.columns[1:]} for row in table.rows()]
        metrics.classified(summary)
        return rows

    batcher = Batcher(work, limits)
    metrics.queued.set_function(lambda: batcher.texts)

    async def answer(texts: list[str], asked: Request, call: fastapi.Request) -> list[Row]:
        try:
            return await batcher.answer(Job(texts, asked, call.is_disconnected))
        except QueueFull:
            advice = "The queue is full. Try again soon."
            raise fastapi.HTTPException(503, advice, {"Retry-After": "1"}) from None
        except Failed:
            raise fastapi.HTTPException(500, "The model failed on these texts.") from None

    @asynccontextmanager
    async def lifespan(_: fastapi.FastAPI) -> AsyncIterator[None]:
        running = asyncio.create_task(batcher.run())
        yield
        running.cancel()

    app = fastapi.FastAPI(
        title="wcs-serve",
        version="1",
        lifespan=lifespan,
        # FastAPI's pages load scripts from elsewhere, and its telemetry can record a body.
        docs=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers={RequestValidationError: _say_what_is_wrong},
    )
    app.add_middleware(Gate, key=key, limits=limits, metrics=metrics)
    # The gate checks the key. This only declares it in the OpenAPI document.
    keyed = [fastapi.Depends(HTTPBearer(auto_error=False))] if key else []

    class Several(BaseModel, extra="forbid"):
        texts: list[str] = Field(max_length=limits.texts)

    class Inputs(BaseModel):
        inputs: Annotated[list[str], Field(max_length=limits.texts)] | str
        parameters: Parameters | None = None

    @app.post("/classify", response_model=list[Answer], responses=_REFUSALS, dependencies=keyed)
    async def classify(body: Several, call: fastapi.Request) -> JSONResponse:
        """An answer for each text, in order."""
        return JSONResponse(await answer(body.texts, request, call))

    @app.post("/", response_model=list[list[Scored]], responses=_REFUSALS, dependencies=keyed)
    async def text_classification(body: Inputs, call: fastapi.Request) -> JSONResponse:
        """For Hugging Face's clients: each text's labels, likeliest first."""
        usual = request.top_k if request.top_k > 1 else len(classifier.labels)
        count = (body.parameters.top_k if body.parameters else None) or usual
        asked = replace(request, top_k=1 if request.multi_label else count, explain=False)
        texts = [body.inputs] if isinstance(body.inputs, str) else body.inputs
        return JSONResponse([_ranked(row)[:count] for row in await answer(texts, asked, call)])

    @app.get("/health")
    async def health() -> dict[str, str]:
        """It answers once the model is loaded."""
        return {"status": "ok"}

    @app.get("/metrics", response_class=PlainTextResponse, responses={401: {}}, dependencies=keyed)
    async def prometheus() -> fastapi.Response:
        return fastapi.Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return app


def _ranked(row: Row) -> list[Row]:
    labels, scores = row["label"], row["score"]
    if not isinstance(labels, list):
        labels, scores = (
            [row[name] for name in row if name.partition("_")[0] == kind]
            for kind in ("label", "score")
        )
    return [{"label": a, "score": b} for a, b in zip(labels, scores, strict=True) if a]


async def _say_what_is_wrong(_: fastapi.Request, error: RequestValidationError) -> JSONResponse:
    """FastAPI's own answer would repeat the whole body."""
    problem = error.errors()[0]
    place = ".".join(ascii(part).strip("'")[:40] for part in problem["loc"])
    advice = " Send JSON, with `Content-Type: application/json`." * isinstance(error.body, bytes)
    return JSONResponse({"detail": f"{place}: {problem['msg']}.{advice}"}, 422)
