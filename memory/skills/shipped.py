"""Reads the guides and starter skills from the package, so that an upgrade replaces them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from memory import discovery
from memory.core import text
from memory.core.errors import AisquareError
from memory.exchange import bundles
from memory.exchange.bundles import MANIFEST, BundleFile
from memory.skills import relevance

DEFAULT_GUIDE = "aisquare"


@dataclass(frozen=True)
class ShippedSkill:
    """Holds a guide or a starter skill that comes with the package."""

    name: str
    description: str
    cues: str
    files: list[BundleFile]

    def text(self, *, full: bool = False) -> str:
        """Return SKILL.md, and if `full` every other file after it."""
        others = [file for file in self.files if full and file.path != MANIFEST]
        appended = (f"\n<!-- {file.path} -->\n\n{file.content.decode()}" for file in others)
        return bundles.manifest_in(self.files).content.decode() + "".join(appended)


@cache
def starters() -> dict[str, ShippedSkill]:
    """Return the starter skills by name."""
    return _load_all(Path(__file__).with_name("starters").iterdir())


@cache
def guides() -> dict[str, ShippedSkill]:
    """Return the guides by name. Any app may ship some, each a folder in its `guides`."""
    return _load_all(one for app in discovery.our_apps() for one in Path(app.path).glob("guides/*"))


def guide(name: str) -> ShippedSkill:
    """Find a guide by name. `wiki` is short for `aisquare-wiki`."""
    name, known = text.folded(name[:100]), guides()
    name = DEFAULT_GUIDE if name == "memory" else name
    if found := known.get(name) or known.get(f"{DEFAULT_GUIDE}-{name}"):
        return found
    message = f"There is no guide {name!r}. Use one of {', '.join(known)}."
    raise AisquareError(
        "not_found", f"{message} For other skills, see `aisquare skill list`.", name
    )


def _load_all(folders: Iterable[Path]) -> dict[str, ShippedSkill]:
    return {one.name: _load(one) for one in sorted(folders, key=lambda folder: folder.name)}


def _load(folder: Path) -> ShippedSkill:
    # Not `folders.read`: some installers make every file of a package a link into their cache.
    paths = sorted(folder.rglob("*.md"))
    files = [BundleFile(path.relative_to(folder).as_posix(), path.read_bytes()) for path in paths]
    # Every claim reads these, and importing PyYAML would add 11 ms of CPU time to a cold one.
    manifest = bundles.manifest_in(files).content.decode()
    description = manifest.partition("\ndescription: ")[2].splitlines()[0]
    cues = relevance.cues_of(f"{folder.name} {description}")
    return ShippedSkill(folder.name, description, cues, files)
