"""Keeps the model and the matrix of vectors loaded, once for each process."""

import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from memory.core.errors import AisquareError
from memory.embeddings import active_model, loader
from memory.store import failures
from memory.store.changes import store_key

if TYPE_CHECKING:
    from memory.embeddings.matrix import Matrix

LOOK_EVERY_S = 1
RETRY_AFTER_S = 60
ROWS_READ_IN_A_HOOK = 50

_loading = threading.Lock()
# At most one, by store and model.
_held: dict[tuple[object, active_model.EmbeddingModel], "Matrix"] = {}


def loaded() -> "Matrix | None":
    """Return the up-to-date matrix, or None if no model can run. The first call takes a second."""
    if (model := active_model.usable()) is None:
        _held.clear()
        return None
    with _loading:
        key = _key(model)
        if (matrix := _held.get(key)) is None:
            _held.clear()
            encoder = loader.load(model)
            from memory.embeddings.matrix import Matrix  # Loads numpy.

            matrix = Matrix(encoder)
        matrix.catch_up()
        _held[key] = matrix
    return matrix


def if_ready() -> "Matrix | None":
    """Return the matrix only if it is loaded already. Hooks use this, as it never waits."""
    if not _held or (model := active_model.current()) is None:
        return None
    if matrix := _held.get(_key(model)):
        matrix.read_some(ROWS_READ_IN_A_HOOK, wait=False)
    return matrix


def is_loaded() -> bool:
    return bool(_held)


def keep_loaded() -> None:
    """Start a thread that keeps the active model loaded for the life of this process."""
    threading.Thread(target=_follow, name="model", daemon=True).start()


def _follow() -> None:
    failed, retry_at = None, 0.0
    while True:
        model = active_model.current()
        if model != failed or time.monotonic() >= retry_at:
            try:
                with suppress(*failures.STORE_ERRORS):
                    loaded()
            except AisquareError:  # `recall`, `brain status` and `doctor` say why.
                failed, retry_at = model, time.monotonic() + RETRY_AFTER_S
        time.sleep(LOOK_EVERY_S)


def _key(model: active_model.EmbeddingModel) -> tuple[object, active_model.EmbeddingModel]:
    return store_key(), model
