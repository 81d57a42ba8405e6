"""Joining a Ray cluster, or starting one that stays on this machine."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from retone.errors import RetoneError, UsageError
from retone.extras import require


@contextmanager
def connected(address: str) -> Iterator[Any]:
    if address.startswith("ray://"):
        raise UsageError("Ray Data does not run over ray://. Run retone on one of the cluster's nodes with --ray auto.")
    ray = import_ray(local=address == "local")
    quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
    try:
        if address == "local":
            with without_api_server():
                ray.init("local", include_dashboard=False, **quiet)
        else:
            ray.init(address, **quiet)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise UsageError(f"Cannot reach a Ray cluster at {address!r}: {error}") from error
    try:
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = context.print_on_execution_start = False
        # Ray Data also raises the errors that it logs, and a stored log record would keep the failed workers alive.
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        yield ray
    except ray.exceptions.RayError as error:
        cause = str(error).strip().splitlines()[-1]
        raise RetoneError(f"A Ray worker failed: {cause}. Every node needs the same retone installed.") from error
    finally:
        ray.shutdown()


def import_ray(*, local: bool) -> Any:
    """Import Ray after setting the variables it reads. A `local` cluster stays on loopback, with no telemetry."""
    os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")  # under `uv run`, Ray would upload the current folder
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")  # the warnings of Ray's C++ core do not apply here
    if local:
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # despite its name, Ray's switch for loopback only
    require("ray.data")
    return require("ray")


@contextmanager
def without_api_server() -> Iterator[None]:
    """Keep a head node that starts in this block from starting Ray's API server.

    Even with the dashboard and usage reporting off, that process asks the cloud providers' metadata addresses where it
    is running, and Ray has no setting against it. Ray Data does not need the process.
    """
    from unittest import mock  # it imports asyncio, which a run without Ray should not wait for

    with mock.patch("ray._private.node.Node.start_api_server"):
        yield
