"""The libraries of the `files` extra, imported when a format needs them."""

from importlib import import_module
from typing import Any

from retone.errors import FileError


def require(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise FileError(f'This format needs {package}. In the retone folder, run: pip install ".[files]"') from error
