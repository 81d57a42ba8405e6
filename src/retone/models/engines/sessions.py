"""Starting ONNX Runtime, and finding out how it multiplies on this processor."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import numpy as np
import torch

from retone.models.engines.rotation import BLOCK, LEVELS


def session(graph: Path) -> Any:
    """ONNX Runtime reports its use to its makers, from the moment that it is imported, unless it is told not to."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # on Windows, older builds heed only this
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.log_severity_level = 4  # a fault is raised, so it need not be printed too
    options.enable_mem_pattern = False  # no two passes have one shape
    options.add_session_config_entry("session.force_spinning_stop", "1")  # torch needs the cores between passes
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def largest_weight(folder: Path) -> int:
    """Without VNNI, x86 adds pairs of 8-bit products in 16 bits, which overflow, so there weights get only seven.

    ONNX Runtime's own remedy is slower, and takes ten times as long to load. The graph that tries one such product is
    kept in `folder`, since onnx, which writes it, is slow to import.
    """
    path = folder / "product.onnx"
    if not (path.exists() and path.stat().st_size):
        from retone.models.engines.graph import largest_product

        folder.mkdir(parents=True, exist_ok=True)
        (new := folder / f"{os.getpid()}.new").write_bytes(largest_product().SerializeToString())
        new.replace(path)  # at once, since another process may be reading it
    (sums,) = session(path).run(None, {"rows": np.full((4, BLOCK), 255, np.uint8)})
    return LEVELS if (sums == BLOCK * 255 * LEVELS).all() else LEVELS // 2
