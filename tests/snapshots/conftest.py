import json

import pytest

from memory.projects import scope
from snapshots import services


class Shop:
    """The scratch repository, and its snapshot taken in this process."""

    def __init__(self, world):
        self.world, self.top = world, world.repo

    @property
    def place(self):
        return scope.resolve().place

    def write(self, files, top=None):
        for name, content in files.items():
            path = (top or self.top) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, cwd=None):
        self.world.git("add", "-A", cwd=cwd)
        self.world.git("commit", "-qm", "Change", "--allow-empty", cwd=cwd)

    def take(self, place=None, **options):
        self.snapshot = services.take(place or self.place, **options)
        return self.packed()

    def packed(self):
        """Each file's text, cut from the pack by the index, as a reader would."""
        pack = (self.snapshot.folder / "pack.repomix.xml").read_bytes().decode()
        found = {}
        for row in json.loads((self.snapshot.folder / "index.json").read_text()):
            opening, _, rest = pack[row["start"] : row["end"]].partition("\n")
            assert opening.startswith('<file path="') and rest.endswith("</file>")
            found[row["path"]] = rest.removesuffix("</file>")
        assert pack.count("<file ") == pack.count("</file>") == len(found)
        return found


@pytest.fixture
def shop(store):
    store.env["AISQUARE_RESIDENT"] = "0"
    return Shop(store)
