"""Installs a guide where agents look for skills, without overwriting the user's own files."""

import hashlib
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from memory.core.errors import AisquareError
from memory.exchange import frontmatter
from memory.exchange.bundles import MANIFEST, BundleFile
from memory.skills import folders, shipped
from memory.skills.shipped import ShippedSkill

SHARED = ".agents/skills"
# The folders of the agents that do not read the shared one.
LINKED = (".claude/skills",)
# Lists what we wrote, as `sha256sum` would, so that a file edited since counts as the user's.
STAMP = ".aisquare-installed"


@dataclass(frozen=True)
class InstalledGuide:
    folder: Path
    links: list[Path]


@dataclass(frozen=True)
class GuideCopy:
    """A folder of a checkout that holds an installed guide."""

    guide: ShippedSkill
    folder: Path

    @property
    def name(self) -> str:
        return self.guide.name

    def refresh(self, *, dry_run: bool = False) -> bool:
        """Update an installed copy, and return whether it was out of date.

        Raise if the user has edited it.
        """
        guide, folder = self.guide, self.folder
        with folders.naming_os_errors(folder):
            written = _stamp_lines(folder)
            # A stub is one file, and every guide has references.
            files = _stamped(guide, full=len(written) > 1)
            if written == files[-1].content.decode().splitlines():
                return False
            ours = _unedited_files(folder)
            if len(ours) <= len(written) or set(folders.in_the_way(files, folder)) - set(ours):
                message = f"{folder} is out of date, but has edits of yours."
                raise AisquareError("conflict", message, str(folder))
            if not dry_run:
                _copy(files, folder)
        return True


def install(
    guide: ShippedSkill, top: Path, *, full: bool, symlink: bool, force: bool
) -> InstalledGuide:
    """Write a guide into the checkout at `top`, and link or copy it for each agent."""
    files = _stamped(guide, full=full)
    with folders.naming_os_errors(top):
        home = _resolve_inside(top, SHARED) / guide.name
        places = [_resolve_inside(top, folder) / guide.name for folder in LINKED]
        links = [place for place in places if place != home]
        if not force:
            folders.require_room(files, home, _unedited_files(home))
            for link in links:
                _require_free(link, home, files, symlink=symlink)
        _copy(files, home)
        for link in links:
            if symlink:
                _link(link, home)
            else:
                _copy(files, link)
    return InstalledGuide(home, links)


def copies_in(top: Path) -> list[GuideCopy]:
    """Return the guides that are installed in a checkout, without the links to them."""
    roots = dict.fromkeys(Path(os.path.realpath(top / folder)) for folder in (SHARED, *LINKED))
    return [
        GuideCopy(guide, folder)
        for guide in shipped.guides().values()
        for folder in (root / guide.name for root in roots)
        if folder.is_relative_to(top.resolve()) and not folder.is_symlink()
        if os.path.isfile(folder / STAMP)
    ]


def _stamped(guide: ShippedSkill, *, full: bool) -> list[BundleFile]:
    """Return the files to install, followed by the stamp file that lists them."""
    files = guide.files if full else [_stub(guide)]
    return [*files, BundleFile(STAMP, "".join(f"{_digest(file)}\n" for file in files).encode())]


def _stamp_lines(folder: Path) -> list[str]:
    return (folder / STAMP).read_text("utf-8", "replace").splitlines()


def _stub(guide: ShippedSkill) -> BundleFile:
    """Return a SKILL.md that only tells the agent which command prints the guide."""
    head = frontmatter.head({"name": guide.name, "description": guide.description})
    body = (
        "\nThe guide comes from the installed program, so it always fits its version. Read it with:"
        f"\n\n```sh\naisquare skills get {guide.name} --full\n```\n"
    )
    return BundleFile(MANIFEST, (head + body).encode())


def _resolve_inside(top: Path, folder: str) -> Path:
    real = Path(os.path.realpath(top / folder))
    if not real.is_relative_to(top.resolve()):
        message = f"{top / folder} leads out of the project, to {real}. Make it a plain folder."
        raise AisquareError("conflict", message, folder)
    return real


def _digest(file: BundleFile) -> str:
    """Return a file's line in the stamp. Line ends are ignored, since git may change them."""
    content = file.content.replace(b"\r\n", b"\n")
    return f"{hashlib.sha256(content).hexdigest()}  {file.path}"


def _unedited_files(folder: Path) -> list[str]:
    """Return the files that are still as we wrote them."""
    stamp = folder / STAMP
    if folder.is_symlink() or not stamp.is_file():
        return []
    written = _stamp_lines(folder)
    return [STAMP] + [
        path
        for path in _plain_files(folder)
        if _digest(BundleFile(path, (folder / path).read_bytes())) in written
    ]


def _plain_files(folder: Path) -> list[str]:
    found = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return [p.relative_to(folder).as_posix() for p in found if p.is_file() and not p.is_symlink()]


def _require_free(link: Path, home: Path, files: Sequence[BundleFile], *, symlink: bool) -> None:
    if not os.path.lexists(link) or (link.is_symlink() and link.resolve() == home):
        return
    if not symlink:
        folders.require_room(files, link, _unedited_files(link))
    elif not _is_all_ours(link):
        message = f"{link} is there already, and is not ours. Move it, or give --force."
        raise AisquareError("conflict", message, str(link))


def _is_all_ours(folder: Path) -> bool:
    ours = _unedited_files(folder)
    held = [path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir()]
    return bool(ours) and len(held) == len(ours)


def _copy(files: Sequence[BundleFile], folder: Path) -> None:
    for path in set(_unedited_files(folder)) - {file.path for file in files}:
        (folder / path).unlink()
        if not any((folder / path).parent.iterdir()):
            (folder / path).parent.rmdir()
    folders.write(files, folder)


def _link(link: Path, home: Path) -> None:
    if link.is_dir() and not link.is_symlink():
        shutil.rmtree(link)
    link.unlink(missing_ok=True)
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(os.path.relpath(home, link.parent), target_is_directory=True)
