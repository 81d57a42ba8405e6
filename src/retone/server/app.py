"""The HTTP API and the page. Each route's docstring is its description in OpenAPI."""

from __future__ import annotations

import asyncio
import mimetypes
from collections.abc import Mapping
from concurrent.futures import Future
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles

from retone.errors import UsageError
from retone.files.formats import FORMATS
from retone.models.locating import bytes_arriving
from retone.progress import LOADING
from retone.results import Result
from retone.server import bodies, replies, uploads
from retone.server.guard import Access, Guard
from retone.server.limits import Limits
from retone.server.parts import parts_of
from retone.server.problems import DOCUMENTED, handle_problems
from retone.server.scheduler import Lane, Scheduler
from retone.server.styles import ServedStyle, chosen_style

T = TypeVar("T")

_PAGE = Path(__file__).parent / "page"
_CLIENT_LEFT = 499  # nginx's status for a client that disconnected; it only appears in the log
_BYTES = "application/octet-stream"


def build_app(styles: Mapping[str, ServedStyle], scheduler: Scheduler, limits: Limits, access: Access) -> FastAPI:
    app = FastAPI(
        title="retone",
        version=version("retone"),
        summary="Rewrite text toward any style a classifier knows, with the fewest edits.",
        docs_url=None,  # both viewers load their scripts from other hosts
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.add_middleware(Guard, access=access, limits=limits)
    handle_problems(app)
    app.include_router(_api(styles, scheduler, limits))

    @app.get("/healthz")
    async def health() -> replies.Health:
        """Answers however busy the models are."""
        return replies.Health(status="ok", requests=scheduler.pending)

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html")

    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which browsers refuse as a module
    app.mount("/page", StaticFiles(directory=_PAGE))
    return app


def _api(served: Mapping[str, ServedStyle], scheduler: Scheduler, limits: Limits) -> APIRouter:
    """Work that needs no model goes through the scheduler too, so that it takes turns and stops with its client."""
    bearer = Depends(HTTPBearer(auto_error=False))  # for OpenAPI; the guard checks it before the body is read
    v1 = APIRouter(prefix="/v1", responses=DOCUMENTED, dependencies=[bearer])

    def style(body: bodies.StyleChoice) -> ServedStyle:
        return chosen_style(served, body.style, body.aim, body.describe)

    async def run(
        lane: Lane, body: bodies.Texts | bodies.GenerateBody | bodies.TraceBody, http: Request
    ) -> list[Result]:
        for row, text in enumerate(body.texts if isinstance(body, bodies.Texts) else ()):
            limits.check_length(len(text), f"texts.{row}")
        return await _awaited(scheduler.submit(lane._replace(aim=body.aim), body.requests(), body.costs()), http)

    @v1.post("/transfer", response_model_exclude_unset=True)
    async def transfer(body: bodies.TransferBody, http: Request) -> replies.Results:
        """Rewrite texts toward a style, with as few edits as it takes."""
        return replies.Results.of(await run(style(body).transfer, body, http))

    @v1.post("/check")
    async def check(body: bodies.CheckBody, http: Request) -> replies.Findings:
        """Find the sentences that are not in a style."""
        results = await run(style(body).check, body, http)
        if failure := next((result for result in results if result.error), None):
            raise UsageError(f"texts.{failure.row}: {failure.error}")
        return replies.Findings(findings=[list(result.sentences) for result in results])

    @v1.post("/generate", response_model_exclude_unset=True)
    async def generate(body: bodies.GenerateBody, http: Request) -> replies.Results:
        """Continue prompts in a style."""
        return replies.Results.of(await run(style(body).generate, body, http))

    @v1.post("/trace", response_model_exclude_unset=True)
    async def trace(body: bodies.TraceBody, http: Request) -> replies.Traced:
        """Run one chain of a sampler on a short text, and give every step."""
        (result,) = await run(style(body).tracing(body.sampler, body.steps), body, http)
        steps = [replies.Step(**step._asdict()) for step in result.trace]
        return replies.Traced(result=replies.Sample(**result.to_dict()), trace=steps)

    @v1.post("/parts")
    async def parts(body: bodies.PartsBody, http: Request) -> replies.Parts:
        """Cut a text or a file into paragraphs. Send a few at a time to `/v1/transfer`, to have each as it finishes."""
        retoner, size = style(body).retoner, len(body.file.data if body.file else body.text or "")
        (found,) = await _awaited(
            scheduler.call(lambda: parts_of(body, retoner.setup_for(body.aim), limits), size), http
        )
        return found

    @v1.post("/place")
    async def place(body: bodies.PlaceBody, http: Request) -> replies.Placed:
        """Find the edits that would break a file's formatting or encoding, and so fail `/v1/export`."""
        (refused,) = await _awaited(
            scheduler.call(lambda: uploads.refused_groups(body, limits), len(body.file.data)), http
        )
        return replies.Placed(refused=refused)

    @v1.post("/export", response_class=Response, responses={200: {"content": {_BYTES: {}}}})
    async def export(body: bodies.ExportBody, http: Request) -> Response:
        """The file with these edits, which in Word are tracked changes."""
        (data,) = await _awaited(scheduler.call(lambda: uploads.exported(body, limits), len(body.file.data)), http)
        return Response(data, media_type=_BYTES)

    @v1.get("/activity")
    async def activity() -> replies.Activity:
        """Answers however busy the models are."""
        model = next(iter(LOADING), None)
        return replies.Activity(loading=model and Path(model).name, downloaded=bytes_arriving(model) if model else 0)

    @v1.get("/styles")
    async def styles() -> replies.Styles:
        """The styles that a request can choose, the default first, and this server's limits."""
        return replies.Styles(
            styles=[
                replies.StyleFacts(name=name, labels=[*one.retoner.labels], targets=one.targets, tone=one.is_tone)
                for name, one in served.items()
            ],
            suffixes=[suffix for format in FORMATS if format.upload_ratio for suffix in format.suffixes],
            describes=any(one.is_tone for one in served.values()),
            limits=limits,
        )

    return v1


async def _awaited(submitted: Future[list[T]], http: Request) -> list[T]:
    """The scheduler's results. If the client leaves first, its work is cancelled."""
    work = asyncio.wrap_future(submitted)
    left = asyncio.ensure_future(http.receive())  # the body has been read, so only a disconnection can come
    try:
        await asyncio.wait((work, left), return_when=asyncio.FIRST_COMPLETED)
        if not work.done():
            raise HTTPException(_CLIENT_LEFT, "The client left.")
        if work.cancelled():
            raise HTTPException(503, "The server was stopped before it finished this request.")
        return work.result()
    finally:
        work.cancel()
        left.cancel()
