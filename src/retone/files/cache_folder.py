"""Where retone keeps what it can make again: scores, fitted judges, benchmark runs, and models shipped by Ray."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("RETONE_CACHE") or platformdirs.user_cache_dir("retone"))
