"""Embeds the entries that have no vector, a batch at a time."""

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

from django.db.models import QuerySet

from memory.embeddings import active_model, loader
from memory.embeddings.models import Vector
from memory.models import Entry, Status
from memory.models.entries import AUTOMATIC
from memory.store.transactions import writing

if TYPE_CHECKING:
    from memory.embeddings.encoder import Encoder

# A few seconds of work, so that distilling never waits long behind it.
BATCH = 200


def pending(model: active_model.EmbeddingModel) -> QuerySet[Entry]:
    """Return the entries that have no vector from this model.

    Automatic activity is left out, or every turn would start a worker and load the model.
    """
    embedded = Vector.objects.filter(model=model.key).values("entry_id")
    return Entry.objects.exclude(pk__in=embedded).exclude(status=Status.DELETED).exclude(AUTOMATIC)


def embed_batch(advance: Callable[[int], None] = lambda _: None) -> int:
    """Embed the newest pending entries, and return how many, which is 0 when all is done.

    No lock is held while the model runs.
    """
    if (model := active_model.usable()) is None:
        return 0
    vectors = []
    for entry in (
        pending(model)
        .only("title", "is_warning", "text", "why", "revision")
        .order_by("-pk")[:BATCH]
    ):
        values = _encoder(model).stored(f"{entry.heading}\n{entry.text}\n{entry.why}".rstrip())
        vectors.append(
            Vector(entry_id=entry.pk, model=model.key, revision=entry.revision, values=values)
        )
        advance(1)
    if vectors:
        _save(model, vectors)
    return len(vectors)


def _save(model: active_model.EmbeddingModel, vectors: list[Vector]) -> None:
    """Save the vectors, unless the model or their entry has changed or gone meanwhile."""
    with writing():
        if active_model.current() != model:
            return
        entries = Entry.objects.filter(pk__in=[vector.entry_id for vector in vectors])
        revisions = dict(entries.values_list("pk", "revision"))
        true = [vector for vector in vectors if revisions.get(vector.entry_id) == vector.revision]
        Vector.objects.filter(entry_id__in=[vector.entry_id for vector in true]).delete()
        Vector.objects.bulk_create(true)


@lru_cache(maxsize=1)
def _encoder(model: active_model.EmbeddingModel) -> "Encoder":
    return loader.load(model)
