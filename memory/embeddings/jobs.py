"""Says when entries need embedding."""

from collections.abc import Iterator

from memory.background import Job
from memory.embeddings import active_model, vectors

RENAMED = {"memory.embeddings.jobs.embed_batch": vectors.embed_batch}


def due() -> Iterator[Job]:
    if (model := active_model.usable()) and vectors.pending(model).exists():
        yield Job(vectors.embed_batch)
