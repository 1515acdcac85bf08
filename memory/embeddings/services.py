"""Turns the model on and off, and reports its status."""

import hashlib
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from memory.access.actors import Actor
from memory.core import paths
from memory.core.errors import AisquareError
from memory.core.system import locks
from memory.embeddings import active_model, downloads, loader, notices, vectors
from memory.embeddings.models import Vector
from memory.store.transactions import writing

LOCK_WAIT_S = 120


@dataclass(frozen=True)
class EmbeddingStatus:
    """The model that is on, how many entries it has embedded, and any problem."""

    model: active_model.EmbeddingModel | None
    embedded: int = 0
    pending: int = 0
    problem: str | None = None

    def as_json(self) -> dict[str, Any]:
        return {
            "enabled": self.model is not None,
            "model": self.model and self.model.name,
            "dimensions": self.model and self.model.dimensions,
            "embedded": self.embedded,
            "pending": self.pending,
            "problem": self.problem,
        }


def enable(
    actor: Actor, source: str, *, show_progress: bool = False
) -> active_model.EmbeddingModel:
    """Copy a model into the home and turn it on.

    It is tried first, so a bad one changes nothing.
    """
    actor.require_person("change the model")
    loader.require_libraries()
    files = downloads.find(source, show_progress=show_progress)
    with locks.file_lock(paths.private_folder(active_model.root()) / "lock", LOCK_WAIT_S):
        trial = active_model.root() / "trial"
        shutil.rmtree(trial, ignore_errors=True)
        try:
            model = _try(files, paths.private_folder(trial))
            paths.private_folder(model.folder)
            for file in trial.iterdir():
                file.replace(model.folder / file.name)
            active_model.save(model)
        finally:
            shutil.rmtree(trial, ignore_errors=True)
        _forget_all_but(model.key)
    return model


def disable(actor: Actor) -> None:
    """Turn the model off, and delete its files and vectors."""
    actor.require_person("change the model")
    with locks.file_lock(paths.private_folder(active_model.root()) / "lock", LOCK_WAIT_S):
        active_model.save(None)
        _forget_all_but("")


def get_status() -> EmbeddingStatus:
    if (model := active_model.current()) is None:
        return EmbeddingStatus(None)
    embedded = Vector.objects.filter(model=model.key).count()
    return EmbeddingStatus(model, embedded, vectors.pending(model).count(), _problem(model))


def _problem(model: active_model.EmbeddingModel) -> str | None:
    if notice := notices.on_hold():
        return notice
    try:
        loader.load(model)
    except AisquareError as error:
        return error.message
    return None


def _try(files: downloads.ModelFiles, folder: Path) -> active_model.EmbeddingModel:
    """Copy the files into `folder`, check that they embed text, and return the measured model."""
    digest = hashlib.sha256(files.pooling.encode())
    for source, name in (
        (files.weights, active_model.WEIGHTS),
        (files.tokenizer, active_model.TOKENIZER),
    ):
        shutil.copyfile(source, folder / name)
        (folder / name).chmod(0o600)
        with (folder / name).open("rb") as copy:
            digest.update(hashlib.file_digest(copy, "sha256").digest())
    model = active_model.EmbeddingModel(files.name, digest.hexdigest()[:16], files.pooling)
    encoder = loader.load(model, folder)
    try:
        dimensions, baseline = encoder.measure()
    except Exception as problem:
        cause = " ".join(str(problem).split())[:200].rstrip(".")
        message = f"{files.name} does not embed text ({cause}). Name a sentence-embedding model."
        raise AisquareError("invalid_file", message, files.name) from problem
    return replace(model, dimensions=dimensions, baseline=baseline)


def _forget_all_but(key: str) -> None:
    with writing():
        Vector.objects.exclude(model=key).delete()
    for folder in active_model.root().iterdir():
        if folder.is_dir() and folder.name != key:
            shutil.rmtree(folder, ignore_errors=True)
