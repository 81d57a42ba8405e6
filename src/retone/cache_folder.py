"""Where retone keeps what it can make again: converted and shipped models, scores, judges and benchmark runs."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("RETONE_CACHE") or platformdirs.user_cache_dir("retone"))
