"""Loads a model, together with the heavy libraries that nothing else imports."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from memory.core.errors import AisquareError
from memory.core.system import extras
from memory.embeddings import notices
from memory.embeddings.active_model import EmbeddingModel

if TYPE_CHECKING:
    from memory.embeddings.encoder import Encoder


def require_libraries() -> None:
    if not extras.is_installed(extras.BRAIN):
        raise extras.missing_brain()


def load(model: EmbeddingModel, folder: Path | None = None) -> "Encoder":
    """Return an encoder for the model, or raise an error that names the fix."""
    notices.forget()
    # These are read on import. ONNX Runtime would otherwise report to its maker, and OpenBLAS
    # would keep a thread and its buffers for every core.
    os.environ.update(ORT_DISABLE_TELEMETRY="1", OPENBLAS_NUM_THREADS="1")
    try:
        from memory.embeddings.encoder import Encoder  # Loads ONNX Runtime.

        return Encoder(model, folder or model.folder)
    except Exception as problem:  # Both libraries raise plain Exception.
        cause = " ".join(str(problem).split())[:200].rstrip(".")
        message = (
            f"The model {model.name} cannot be loaded ({cause}). "
            "Run `aisquare brain enable` with a sentence-embedding model in ONNX."
        )
        raise AisquareError("brain_unavailable", message, model.name) from problem
