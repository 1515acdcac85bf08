"""Records which model is on, in one small file that is replaced atomically."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from memory.core import paths, textfiles
from memory.core.system import extras

DEFAULT = "Xenova/all-MiniLM-L6-v2"
# Its commit on Hugging Face, so that everybody gets the files that were measured.
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
WEIGHTS, TOKENIZER = "model.onnx", "tokenizer.json"


@dataclass(frozen=True)
class EmbeddingModel:
    """A model whose files have been copied into the home."""

    name: str
    # A digest of its files. Vectors compare only with those of the same key.
    key: str
    pooling: str = "mean"
    dimensions: int = 0
    # The cosine that it gives unrelated texts, which is near 0 for some models and 0.7 for others.
    baseline: float = 0.0

    @property
    def folder(self) -> Path:
        return root() / self.key


def root() -> Path:
    return paths.home() / "models"


def current() -> EmbeddingModel | None:
    """Return the model that is on, or None."""
    try:
        return EmbeddingModel(**json.loads((root() / "current.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def usable() -> EmbeddingModel | None:
    """Return the model that is on, if this installation has the libraries to run it."""
    model = current()
    return model if model and extras.is_installed(extras.BRAIN) else None


def save(model: EmbeddingModel | None) -> None:
    """Record the model that is on, or with None that there is none."""
    if model is None:
        (root() / "current.json").unlink(missing_ok=True)
    else:
        textfiles.write_atomic(root() / "current.json", json.dumps(asdict(model)).encode())
