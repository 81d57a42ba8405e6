"""Writing a model folder so that it appears whole or not at all."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from retone.errors import FileError
from retone.models.style_folder import MANIFEST


@contextmanager
def whole_or_nothing(output: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield an empty folder that becomes `output` if the block ends well. An unusable `output` fails at the start."""
    output = output.expanduser().resolve()
    try:
        _check_free(output, overwrite)
        output.parent.mkdir(parents=True, exist_ok=True)
        # A rename is atomic only within one file system.
        scratch = Path(tempfile.mkdtemp(prefix=f".{output.name}.", dir=output.parent))
    except OSError as error:
        raise FileError(f"Cannot write to {output}: {error.strerror}.") from error
    new, old = scratch / "new", scratch / "old"
    try:
        new.mkdir()
        yield new
        _check_free(output, overwrite)  # again, since the folder may have appeared during training
        if output.exists():
            output.rename(old)
        new.rename(output)
    except OSError as error:
        raise FileError(f"Cannot write to {output}: {error.strerror or error}.") from error
    finally:
        if old.exists() and not output.exists():
            old.rename(output)
        shutil.rmtree(scratch, ignore_errors=True)


def _check_free(output: Path, overwrite: bool) -> None:
    if not output.exists() or (output.is_dir() and not any(output.iterdir())):
        return
    if not (output / MANIFEST).is_file():
        raise FileError(f"{output} exists and is not a style folder. Choose another --output.")
    if not overwrite:
        raise FileError(f"{output} already holds a style. Pass --overwrite to replace it.")
