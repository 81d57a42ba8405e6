"""The optional libraries, each imported only by what needs it."""

from importlib import import_module
from typing import Any

from retone.errors import UsageError

_EXTRAS = {
    "matplotlib": "eval",
    "sacrebleu": "eval",
    "openpyxl": "files",
    "pyarrow": "files",
    "fastapi": "serve",
    "uvicorn": "serve",
    "ray": "ray",
    "pygls": "lsp",
    "openai": "remote",
}


def require(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise UsageError(
            f'This needs {package}. In retone\'s source folder, run: pip install ".[{_EXTRAS[package]}]"'
        ) from error
