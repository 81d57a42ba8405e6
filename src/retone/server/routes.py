"""The HTTP API."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.security import HTTPBearer

from retone.errors import UsageError
from retone.files.formats import FORMATS
from retone.models.locating import bytes_arriving
from retone.progress import LOADING
from retone.results import Result
from retone.server import limits
from retone.server.bodies import (
    Aimed,
    CheckBody,
    ExportBody,
    GenerateBody,
    PartsBody,
    PlaceBody,
    TraceBody,
    TransferBody,
)
from retone.server.parts import parts_of
from retone.server.problems import DOCUMENTED
from retone.server.replies import (
    Activity,
    Findings,
    Health,
    LimitFacts,
    Parts,
    Placed,
    Results,
    Sample,
    Step,
    StyleFacts,
    Styles,
    Traced,
)
from retone.server.scheduler import Lane, Scheduler
from retone.server.styles import ServedStyle
from retone.server.uploads import exported, refused_groups
from retone.settings.styles import MAX_DESCRIPTION_CHARACTERS

T = TypeVar("T")

_CLIENT_LEFT = 499  # nginx's status for a client that disconnected; it only appears in the log
_BYTES = "application/octet-stream"


@dataclass(frozen=True)
class Api:
    """Each route's docstring is its description in OpenAPI."""

    served: Mapping[str, ServedStyle]
    scheduler: Scheduler
    limits: limits.Limits

    def router(self) -> APIRouter:
        bearer = Depends(HTTPBearer(auto_error=False))  # for OpenAPI; the guard checks it before the body is read
        v1 = APIRouter(prefix="/v1", responses=DOCUMENTED, dependencies=[bearer])
        v1.post("/transfer", response_model_exclude_unset=True)(self.transfer)
        v1.post("/check")(self.check)
        v1.post("/generate", response_model_exclude_unset=True)(self.generate)
        v1.post("/trace", response_model_exclude_unset=True)(self.trace)
        v1.post("/parts")(self.parts)
        v1.post("/place")(self.place)
        v1.post("/export", response_class=Response, responses={200: {"content": {_BYTES: {}}}})(self.export)
        v1.get("/activity")(self.activity)
        v1.get("/styles")(self.styles)
        router = APIRouter()
        router.include_router(v1)
        router.get("/healthz")(self.health)
        return router

    async def transfer(self, body: TransferBody, request: Request) -> Results:
        """Rewrite texts toward a style, with as few edits as it takes."""
        self._check_lengths(body.texts)
        return Results.of(await self._run(self._style(body).transfer, body, request))

    async def check(self, body: CheckBody, request: Request) -> Findings:
        """Find the sentences that are not in a style."""
        self._check_lengths(body.texts)
        results = await self._run(self._style(body).check, body, request)
        if failure := next((result for result in results if result.error), None):
            raise UsageError(f"texts.{failure.row}: {failure.error}")
        return Findings(findings=[list(result.sentences) for result in results])

    async def generate(self, body: GenerateBody, request: Request) -> Results:
        """Continue prompts in a style."""
        return Results.of(await self._run(self._style(body).generate, body, request))

    async def trace(self, body: TraceBody, request: Request) -> Traced:
        """Run one chain of a sampler on a short text, and give every step."""
        (result,) = await self._run(self._style(body).tracing(body.sampler, body.steps), body, request)
        return Traced(result=Sample(**result.to_dict()), trace=[Step(**step._asdict()) for step in result.trace])

    async def parts(self, body: PartsBody, request: Request) -> Parts:
        """Cut a text or a file into paragraphs. Send a few at a time to `/v1/transfer`, to have each as it finishes."""
        retoner = self._style(body).retoner
        return await self._once(lambda: parts_of(body, retoner.setup_for(body.aim), self.limits), request)

    async def place(self, body: PlaceBody, request: Request) -> Placed:
        """Find the edits that would break a file's formatting or encoding, and so fail `/v1/export`."""
        return Placed(refused=await self._once(partial(refused_groups, body, self.limits), request))

    async def export(self, body: ExportBody, request: Request) -> Response:
        """The file with these edits, which in Word are tracked changes."""
        return Response(await self._once(partial(exported, body, self.limits), request), media_type=_BYTES)

    async def activity(self) -> Activity:
        """Answers however busy the models are."""
        model = next(iter(LOADING), None)
        return Activity(loading=model and Path(model).name, downloaded=bytes_arriving(model) if model else 0)

    async def styles(self) -> Styles:
        """The styles that a request can choose, the default first, and this server's limits."""
        return Styles(
            styles=[
                StyleFacts(name=name, labels=list(style.retoner.labels), targets=style.targets, tone=style.is_tone)
                for name, style in self.served.items()
            ],
            suffixes=[suffix for format in FORMATS if format.upload_ratio for suffix in format.suffixes],
            describes=any(style.is_tone for style in self.served.values()),
            limits=LimitFacts(
                body_bytes=self.limits.body_bytes,
                characters=self.limits.characters,
                queue=self.limits.queue,
                file_bytes=self.limits.file_bytes,
                description_characters=MAX_DESCRIPTION_CHARACTERS,
                texts=limits.MAX_TEXTS,
                samples=limits.MAX_SAMPLES,
                list_entries=limits.MAX_LIST_ENTRIES,
                glossary_entries=limits.MAX_GLOSSARY_ENTRIES,
                prompt_characters=limits.MAX_PROMPT_CHARACTERS,
                tokens=limits.MAX_TOKENS,
                trace_characters=limits.MAX_TRACE_CHARACTERS,
                trace_steps=limits.MAX_TRACE_STEPS,
            ),
        )

    async def health(self) -> Health:
        """Answers however busy the models are."""
        return Health(status="ok", requests=self.scheduler.pending)

    def _check_lengths(self, texts: list[str]) -> None:
        for row, text in enumerate(texts):
            self.limits.check_length(len(text), f"texts.{row}")

    def _style(self, body: Aimed) -> ServedStyle:
        if body.describe is not None:
            if not (tone := next((style for style in self.served.values() if style.is_tone), None)):
                raise UsageError("This server has no tone style, so it takes no description.")
            return tone.described(body.describe)
        style = self.served.get(body.style or next(iter(self.served)))
        if style is None:
            raise UsageError(f"Unknown style {body.style!r}. This server has: {', '.join(self.served)}.")
        style.check_aim(body.aim)
        return style

    async def _run(
        self, lane: Lane, body: TransferBody | CheckBody | GenerateBody | TraceBody, request: Request
    ) -> list[Result]:
        return await self._done(
            self.scheduler.submit(lane._replace(aim=body.aim), body.requests(), body.costs()), request
        )

    async def _once(self, work: Callable[[], T], request: Request) -> T:
        """Run work that needs no model through the scheduler too, so that the queue's limit applies to it."""
        found: list[T] = await self._done(self.scheduler.submit(Lane(lambda _: [work()], 1), [None], [1]), request)
        return found[0]

    async def _done(self, submitted: Future[list[T]], request: Request) -> list[T]:
        work = asyncio.wrap_future(submitted)
        left = asyncio.ensure_future(request.receive())  # the body has been read, so only a disconnection can come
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
