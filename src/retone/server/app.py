"""The application: the guard around the API and the page."""

from __future__ import annotations

import mimetypes
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from retone.server.guard import Access, Guard
from retone.server.limits import Limits
from retone.server.problems import handle_problems
from retone.server.routes import Api
from retone.server.scheduler import Scheduler
from retone.server.styles import ServedStyle

PAGE = Path(__file__).parent / "page"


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
    app.include_router(Api(styles, scheduler, limits).router())

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(PAGE / "index.html")

    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which browsers refuse as a module
    app.mount("/page", StaticFiles(directory=PAGE))
    return app
