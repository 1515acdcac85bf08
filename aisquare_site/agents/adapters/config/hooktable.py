"""Edits our entries in settings of the shape {"hooks": {Event: [{"hooks": [entry]}]}}.

Some clients list entries with no group around them: {"hooks": {Event: [entry]}}.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aisquare_site.agents.adapters.base import HookSpec
from aisquare_site.agents.adapters.config import commandlines, shells
from aisquare_site.agents.adapters.editors.changes import FileChanges

HookEntry = dict[str, Any]
# Where Codex takes a second line, for Windows.
WINDOWS_KEY = "commandWindows"


@dataclass(frozen=True)
class InstalledHook:
    """One hook entry in a settings file, and the keys that lead to it."""

    event: str
    keys: list[str | int]
    matcher: Any
    entry: HookEntry
    # Empty for an entry that is not ours.
    words: list[str]

    @property
    def line(self) -> str:
        """Return the command line that runs on this system."""
        return str((shells.ON_WINDOWS and self.entry.get(WINDOWS_KEY)) or self.entry["command"])

    def is_for(self, hook: HookSpec) -> bool:
        return self.event == hook.event and hook.name in self.words


class HookTable:
    """The hooks in one settings file. Pass no `changes` to only read them."""

    def __init__(
        self, changes: FileChanges | None, path: Path, *, comments: bool, grouped: bool
    ) -> None:
        self.changes, self.grouped = changes or FileChanges(), grouped
        self.file = self.changes.json(path, comments=comments)

    def ours(self) -> list[InstalledHook]:
        """Return the entries that run us or aisquare-cli, from any installation."""
        return [found for found in self.entries() if found.words]

    def install(
        self,
        hooks: Sequence[HookSpec],
        entry_for: Callable[[HookSpec], HookEntry],
        *,
        keep_plain_lines: bool = False,
    ) -> None:
        """Add or update our entries. Each keeps its place, to which a client may tie approval.

        With `keep_plain_lines`, a line that runs only the installed command gets no direct start.
        """
        missing, stale = list(hooks), []
        for found in self.ours():
            hook = next(
                (h for h in missing if found.is_for(h) and h.matcher == found.matcher), None
            )
            if hook:
                missing.remove(hook)
                entry, old = entry_for(hook), found.entry["command"]
                variables = commandlines.variables_in(old)
                new = commandlines.with_variables(variables, entry["command"])
                is_kept = keep_plain_lines and old == commandlines.without_direct_start(new)
                entry["command"] = old if is_kept else new
                self.file.set(found.keys, self._shaped(hook, entry))
            else:
                stale.append(found)
        for hook in missing:
            entry = self._shaped(hook, entry_for(hook))
            group = _matching(hook) | {"hooks": [entry]} if self.grouped else entry
            self.changes.append(self.file, ["hooks", hook.event], group)
        self._remove(stale)

    def uninstall(self) -> None:
        self._remove(self.ours())
        for found in self.entries():
            if commandlines.mentions_a_hook(found.entry.get("command")):
                self.changes.warnings.append(
                    f"Your own {found.event} hook in {self.file.path} also runs `aisquare hook`, "
                    "and stays. Take that part out by hand."
                )

    def problems(self, hooks: Sequence[HookSpec]) -> list[str]:
        ours = self.ours()
        missing = dict.fromkeys(h.name for h in hooks if not any(o.is_for(h) for o in ours))
        found = [f"no hook for {', '.join(missing)}"] if missing else []
        for hook in hooks:
            matchers = [one.matcher for one in ours if one.is_for(hook)]
            if matchers and (unseen := _unmatched(hook, matchers)):
                found.append(f"the {hook.name} hook does not see {', '.join(unseen)}")
        for one in ours:
            found += commandlines.hook_problems(one.line, one.words)
        return list(dict.fromkeys(found))

    def entries(self) -> Iterator[InstalledHook]:
        hooks = self.file.data.get("hooks")
        for event, items in hooks.items() if isinstance(hooks, dict) else ():
            for number, item in _objects(items):
                keys: list[str | int] = ["hooks", event, number]
                grouped = [([*keys, "hooks", n], entry) for n, entry in _objects(item.get("hooks"))]
                for place, entry in grouped if self.grouped else [(keys, item)]:
                    yield InstalledHook(event, place, item.get("matcher", ""), entry, _words(entry))

    def _shaped(self, hook: HookSpec, entry: HookEntry) -> HookEntry:
        return entry if self.grouped else entry | _matching(hook)

    def _remove(self, entries: list[InstalledHook]) -> None:
        for found in reversed(entries):
            is_alone = self.grouped and len(self.file.lookup(found.keys[:-1])) == 1
            self.changes.take(self.file, found.keys[:3] if is_alone else found.keys)


def _unmatched(hook: HookSpec, matchers: list[Any]) -> list[str]:
    """Return the tools that a hook is for, and that an earlier version's matcher leaves out."""
    if any(matcher in ("", "*", ".*") for matcher in matchers):
        return []
    listed = "|".join(map(str, matchers)).split("|")
    return [tool for tool in hook.matcher.split("|") if tool.isalpha() and tool not in listed]


def _matching(hook: HookSpec) -> HookEntry:
    return {"matcher": hook.matcher} if hook.matcher else {}


def _objects(value: Any) -> list[tuple[int, HookEntry]]:
    items = value if isinstance(value, list) else []
    return [(number, item) for number, item in enumerate(items) if isinstance(item, dict)]


def _words(entry: HookEntry) -> list[str]:
    line = entry.get("command")
    return commandlines.our_words(line, entry.get("args")) if isinstance(line, str) else []
