"""Tells the user, once, that the home has a model which this installation cannot run."""

from contextlib import suppress
from pathlib import Path

from memory.core.system import extras
from memory.embeddings import active_model


def on_hold() -> str:
    """Return why the home's model is not used, or "" if it is, or if there is none."""
    if not _is_on_hold():
        return ""
    return (
        "Search goes by keywords, since this home's model needs the `brain` extra, which is not "
        f"installed. The model and its vectors are kept. {extras.how_to_add(extras.BRAIN)}"
    )


def pending() -> str:
    """Return `on_hold`, unless the user has been told."""
    return "" if _told().exists() else on_hold()


def mark_told() -> None:
    with suppress(OSError):
        _told().touch(0o600)


def forget() -> None:
    """Have the user told again if the extra goes missing again."""
    with suppress(OSError):
        _told().unlink()


def _is_on_hold() -> bool:
    return active_model.current() is not None and not extras.is_installed(extras.BRAIN)


def _told() -> Path:
    """Return the file that exists once the user has been told."""
    return active_model.root() / "told"
