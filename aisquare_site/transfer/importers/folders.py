"""Lists and reads the files of a folder that somebody else may have made."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from aisquare_site.transfer.importers.base import ImportRun
from memory.core.errors import AisquareError
from memory.models.projects import storable


def files_in(run: ImportRun, root: Path, pattern: str) -> list[Path]:
    """Return the files that match the pattern, skipping links that lead outside `root`.

    A link in a cloned repository could otherwise bring any of the user's files into memory.
    """
    inside, found = root.resolve(), []
    for path in sorted(filter(Path.is_file, root.glob(_in_any_case(pattern)))):
        if path.resolve().is_relative_to(inside):
            found.append(path)
        else:
            run.report.skip("file", storable(path), "it links to a file outside the folder")
    return found


@contextmanager
def or_skip(run: ImportRun, path: Path) -> Iterator[None]:
    """Report an unreadable file as skipped, so that the rest are still imported."""
    try:
        yield
    except AisquareError as problem:
        run.report.skip("file", storable(path), problem.message)


def _in_any_case(pattern: str) -> str:
    return "".join(f"[{c.lower()}{c.upper()}]" if c.isalpha() else c for c in pattern)
