"""Reads and writes a skill's folder. No symbolic link is followed out of the folder."""

import os
import stat
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from memory.core import limits, textfiles
from memory.core.errors import AisquareError
from memory.exchange import bundles
from memory.exchange.bundles import MANIFEST, BundleFile, refusal
from memory.skills import manifests


def read_skill(folder: Path) -> tuple[str, list[BundleFile]]:
    """Return the name and files of a skill's folder, if a client would accept it as one."""
    folder = folder.parent if folder.name == MANIFEST else folder
    with naming_os_errors(folder):
        if not folder.exists():
            message = f"{folder} does not exist. Check the path."
            raise AisquareError("file_not_found", message, str(folder))
        if not os.path.lexists(folder / MANIFEST):
            raise refusal(f"{folder} has no {MANIFEST}. Name the folder of one skill.")
        files = read(folder)
    said = bundles.manifest_in(files).decoded().text
    manifests.validate(said)
    return manifests.stated_name(said) or bundles.slug(folder.resolve().name), files


def read(folder: Path) -> list[BundleFile]:
    """Return every file but `.git`. A link to a file in the same folder is read as that file."""
    top = folder.resolve()
    files: list[BundleFile] = []
    size = 0
    for path in _paths(top, ""):
        file = BundleFile(path) if path.endswith("/") else _read_file(top, path)
        files.append(file)
        bundles.check_size(len(files), size := size + len(file.content))
    return sorted(files, key=lambda file: file.path)


def in_the_way(files: Sequence[BundleFile], folder: Path) -> list[str]:
    """Return the paths inside the folder that `write` would replace."""
    found = (_obstacle(file, folder) for file in files)
    return list(dict.fromkeys(path for path in found if path is not None))


def require_room(files: Sequence[BundleFile], folder: Path, spare: Collection[str] = ()) -> None:
    """Raise if `write` would replace anything that is not in `spare`."""
    for path in in_the_way(files, folder):
        there = folder / path
        if path not in spare:
            what = "is a link" if there.is_symlink() else "is there already, and differs"
            raise AisquareError("conflict", f"{there} {what}. Move it, or give --force.", path)


def write(files: Sequence[BundleFile], folder: Path) -> None:
    """Write the files, and leave others alone. A link in the way is replaced, never followed."""
    obstacles = [folder / path for path in in_the_way(files, folder)]
    for there in obstacles:
        if there.is_dir() and not there.is_symlink():
            message = f"{there} is a folder, where the skill has a file. Move it."
            raise AisquareError("conflict", message, str(there))
    for there in obstacles:
        there.unlink()
    for file in files:
        target = folder / file.path
        (target if file.is_folder else target.parent).mkdir(parents=True, exist_ok=True)
        if not target.exists():
            mode = 0o777 if file.executable else 0o666
            with open(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as opened:
                opened.write(file.content)


@contextmanager
def naming_os_errors(folder: Path) -> Iterator[None]:
    """Turn an OSError in the block into an error that names the path."""
    try:
        yield
    except OSError as error:
        where = error.filename or folder
        raise refusal(f"{where}: {error.strerror}. Check its path and permissions.") from None


def _paths(top: Path, inside: str) -> Iterator[str]:
    with os.scandir(top / inside) as listing:
        children = [child for child in listing if child.name != ".git"]
    if inside and not children:
        yield inside
    for child in children:
        bundles.check_path(path := inside + child.name)
        yield from _paths(top, f"{path}/") if child.is_dir(follow_symlinks=False) else [path]


def _read_file(top: Path, path: str) -> BundleFile:
    real = Path(os.path.realpath(top / path))
    if not real.is_relative_to(top) or ".git" in real.relative_to(top).parts:
        raise refusal(f"{path} is a link that leads out of the skill. Put a copy in its place.")
    mode = real.stat().st_mode
    if not stat.S_ISREG(mode):
        raise refusal(f"{path} is neither a plain file nor a plain folder. Take it out.")
    return BundleFile(path, textfiles.read_bytes(real, limits.SKILL_BYTES), bool(mode & 0o111))


def _obstacle(file: BundleFile, folder: Path) -> str | None:
    bundles.check_path(file.path)
    *parents, _ = file.path.split("/")
    for depth in range(len(parents) + 1):
        there = folder.joinpath(*parents[:depth])
        if there.is_symlink() or (there.exists() and not there.is_dir()):
            return "/".join(parents[:depth])
    target = folder / file.path
    if file.is_folder or not os.path.lexists(target):
        return None
    found = target.lstat()
    is_alike = stat.S_ISREG(found.st_mode) and bool(found.st_mode & 0o111) == file.executable
    is_same = (
        is_alike and found.st_size == len(file.content) and target.read_bytes() == file.content
    )
    return None if is_same else file.path
