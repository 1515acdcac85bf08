"""Edit a table of an agent's TOML settings, so that all else stays as it was.

tomlkit counts the comments above a table as part of the one before, and drops them with it. So a
whole table comes and goes as lines of text, and tomlkit changes the values within one.
"""

from __future__ import annotations

import copy
import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from aisquare_site.agents.adapters.editors import userfile
from memory.core.parsers import tomltext

Keys = Sequence[Any]


class TomlFile(userfile.ParsedFile):
    def __init__(self, path: Path, stored: bytes | None) -> None:
        super().__init__(path, stored)
        self._format = userfile.decode(stored, path)
        self._text = self._stored_text = self._format.verbatim
        try:
            self.data = tomltext.parse(self._text)
        except ValueError as error:
            found = re.search(r" \(at (?:line (\d+), column \d+|end of document)\)$", str(error))
            line = (found and found[1]) or self._text.rstrip().count("\n") + 1
            cause = str(error)[: found.start()] if found else str(error)
            raise userfile.refusal(path, f"{path}, line {line}: {cause}. Correct it.") from None

    @classmethod
    def load(cls, path: Path) -> TomlFile:
        return cls(path, userfile.read(path))

    def content(self) -> bytes | None:
        if self._text == self._stored_text:
            return self.stored
        return self._format.encode_verbatim(self._text)

    def set(self, keys: Keys, value: Any) -> None:
        """Replace a value or add one, creating missing tables."""
        wanted = copy.deepcopy(self.data)
        self._parent(wanted, keys)[keys[-1]] = value
        if wanted == self.data:
            return
        if not (isinstance(value, dict) and self._adopt(self._with_table(keys, value), wanted)):
            self._edit(keys, value, wanted)

    def remove(self, keys: Keys) -> None:
        wanted = copy.deepcopy(self.data)
        if self._parent(wanted, keys).pop(keys[-1], None) is None:
            return
        if not self._adopt(self._without_table(keys), wanted):
            self._edit(keys, None, wanted)

    def _parent(self, table: Any, keys: Keys) -> Any:
        for key in keys[:-1]:
            table = table.setdefault(key, {})
            if not isinstance(table, dict):
                message = f"{self.path}: {key!r} must be a table. Correct or remove it."
                raise userfile.refusal(self.path, message)
        return table

    def _with_table(self, keys: Keys, table: dict[str, Any]) -> str:
        """Return the text with the table appended, ending in a newline only if the file did."""
        lines = [f"[{'.'.join(keys)}]"]
        lines += [f"{key} = {_item(value).as_string()}" for key, value in table.items()]
        newline = self._format.newline
        ending = newline if self._text.endswith("\n") or not self._text else ""
        return (self._text + newline if self._text else "") + newline.join(lines) + ending

    def _without_table(self, keys: Keys) -> str:
        name = r"[ \t]*\.[ \t]*".join(rf"""["']?{re.escape(key)}["']?""" for key in keys)
        ours = re.compile(rf"\[[ \t]*{name}[ \t]*[.\]]")
        kept: list[str] = []
        is_inside = False
        for line in re.findall(r"[^\n]*\n|[^\n]+", self._text):
            bare = line.strip()
            if bare.startswith("["):
                is_inside = bool(ours.match(bare))
                if is_inside and kept and not kept[-1].strip():
                    kept.pop()
            if not is_inside or not bare or bare.startswith("#"):
                kept.append(line)
        text = "".join(kept)
        return text if self._text.endswith("\n") else text.removesuffix("\n").removesuffix("\r")

    def _edit(self, keys: Keys, value: Any, wanted: dict[str, Any]) -> None:
        import tomlkit

        with suppress(tomlkit.exceptions.TOMLKitError, ValueError):
            document = tomlkit.parse(self._text)
            parent = self._parent(document, keys)
            if value is None:
                del parent[keys[-1]]
            else:
                parent[keys[-1]] = _item(value)
            if self._adopt(tomlkit.dumps(document), wanted):
                return
        message = f"{self.path}: {'.'.join(keys)} cannot be changed safely. Edit it by hand."
        raise userfile.refusal(self.path, message)

    def _adopt(self, text: str, wanted: dict[str, Any]) -> bool:
        """Take `text` if it means exactly what is wanted, so that a bad edit is never saved."""
        try:
            text.encode(self._format.encoding)
            data = tomllib.loads(text)
        except ValueError:
            return False
        if _meaning(data) != _meaning(wanted):
            return False
        self._text, self.data = text, data
        return True


def _item(value: Any) -> Any:
    import tomlkit

    if not isinstance(value, dict):
        return tomlkit.item(value)
    table = tomlkit.inline_table()
    table.update(value)
    return table


def _meaning(value: Any) -> Any:
    """Return the value in a comparable form.

    Empty tables are dropped, since an implied one goes with its last member. NaN becomes equal to
    itself.
    """
    if not isinstance(value, dict):
        return repr(value)
    members = {key: _meaning(member) for key, member in value.items()}
    return {key: member for key, member in members.items() if member != {}}
