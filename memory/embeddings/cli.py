"""Turns the model on with progress output, for `brain enable` and `init`."""

from memory.access.actors import Actor
from memory.background import wake_worker
from memory.cli.output import Output
from memory.core import text
from memory.embeddings import active_model, loader, services, vectors

OFFER = "Download a 23 MB model from Hugging Face, to find memories by meaning on this machine?"


def enable(
    out: Output, actor: Actor, source: str | None, *, wait: bool
) -> active_model.EmbeddingModel:
    """Turn a model on, and embed the entries now or in the background.

    With no `source`, a model that is on stays on, and is fetched again only if it is broken.
    """
    loader.require_libraries()
    model = active_model.current()
    if source or model is None or services.get_status().problem:
        source = source or (model.name if model else active_model.DEFAULT)
        out.hint(f"Getting {source}.")
        show_progress = not out.quiet and out.caller.stderr.isatty()
        model = services.enable(actor, source, show_progress=show_progress)
    if wait and (total := vectors.pending(model).count()):
        out.hint(f"Embedding {text.count(total, 'entry', 'entries')}.")
        try:
            with out.progress("Embedding", total, shown_from=50) as advance:
                while vectors.embed_batch(advance):
                    pass
        except KeyboardInterrupt:
            wake_worker()
            out.hint("The model is on, and the rest is embedded in the background.")
            raise
    elif not wait:
        wake_worker()
    return model
