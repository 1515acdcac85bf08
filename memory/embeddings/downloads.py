"""Finds a model's files in a folder, or downloads them from Hugging Face."""

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from memory.core import caller, text
from memory.core.errors import AisquareError
from memory.embeddings import active_model

# In order of preference. Quantised weights are a quarter of the size and twice as fast.
WEIGHTS = (
    *("onnx/model_quantized.onnx", "model_quantized.onnx"),
    *("onnx/model_quint8_avx2.onnx", "onnx/model.onnx", "model.onnx"),
)
TOKENIZERS = ("tokenizer.json", "onnx/tokenizer.json")
POOLING = "1_Pooling/config.json"
_HUB_NAME = re.compile(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}(?:@\w[\w.-]{0,95})?", re.ASCII)


@dataclass(frozen=True)
class ModelFiles:
    name: str
    weights: Path
    tokenizer: Path
    pooling: str


def find(source: str, *, show_progress: bool) -> ModelFiles:
    """Return the files of the model that `source` names: a folder, or `owner/model[@revision]`."""
    folder = caller.current().path(source)
    if os.path.isdir(folder):
        return _gather(
            str(folder), lambda name: folder / name if (folder / name).is_file() else None
        )
    if not _HUB_NAME.fullmatch(source):
        message = f"{source[:200]!r} is neither a folder nor a model's name, such as owner/model."
        raise AisquareError("invalid_value", message, source)
    return _gather(source, lambda name: _download(source, name, show_progress))


def _gather(name: str, get: Callable[[str], Path | None]) -> ModelFiles:
    def first(names: tuple[str, ...]) -> Path:
        if found := next(filter(None, map(get, names)), None):
            return found
        message = f"{name} has none of {', '.join(names)}. Name a model in ONNX format."
        raise AisquareError("invalid_file", message, name)

    tokenizer, weights = first(TOKENIZERS), first(WEIGHTS)
    return ModelFiles(name, weights, tokenizer, _pooling(get))


def _pooling(get: Callable[[str], Path | None]) -> str:
    """Return the model's pooling method. Most have no such file, and use the mean."""
    try:
        file = get(POOLING)
        is_cls = file and json.loads(file.read_bytes()).get("pooling_mode_cls_token")
    except (AisquareError, ValueError, AttributeError):
        is_cls = False
    return "cls" if is_cls else "mean"


def _download(source: str, name: str, show_progress: bool) -> Path | None:
    repository, _, revision = source.partition("@")
    if source == active_model.DEFAULT:
        revision = active_model.DEFAULT_REVISION
    # The library reads these on import. The second hides advice about tokens, which a public model
    # does not need.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "0" if show_progress else "1")
    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(repository, name, revision=revision or None))
    except errors.RemoteEntryNotFoundError:
        return None
    except Exception as problem:
        reason = problem.__cause__ or problem
        status = getattr(getattr(reason, "response", None), "status_code", None)
        cause = f"HTTP {status}" if status else text.shorten(text.one_line(str(reason)), 120)
        message = (
            f"{source} could not be downloaded from Hugging Face ({cause}). "
            "Check the name and the network, or give a folder that holds the model."
        )
        raise AisquareError("brain_unavailable", message, source) from problem
