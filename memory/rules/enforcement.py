"""Finds the rules whose globs match a tool call, and turns blocking on or off."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from django.db.models import Exists, OuterRef, QuerySet

from memory.access import rights, viewers
from memory.access.actors import Actor
from memory.access.roles import Capability
from memory.core import caller, config, git, limits
from memory.models import Entry, Kind, Status
from memory.models.prepared import Prepared, Slot
from memory.rules import globs, shellcalls
from memory.rules.models import Rule
from memory.rules.models.conflicts import overridden_in

SETTING = "enforce.enabled"
OPERATION = "turn enforcement on or off"


def is_enforced() -> bool:
    return bool(config.get(SETTING))


def may_switch() -> bool:
    """Return whether the viewer may work the switch, which is a setting of the host's machine."""
    viewer = viewers.current()
    return viewer is None or (
        viewer.is_host and viewer.sees_private and Capability.POLICY in viewer.capabilities
    )


def enforce(actor: Actor, *, on: bool) -> None:
    """Turn the refusal of calls on or off, for every project of this machine's profile."""
    actor.require_person(OPERATION)
    if not may_switch():
        why = "It is a setting of the server's machine. Run `aisquare enforce` on your own."
        rights.refuse(actor, OPERATION, why)
    config.save(SETTING, config.as_text(on))


def any_with_globs() -> bool:
    """Return whether any project has a rule with globs.

    Most stores have none, and a hook can then skip looking up its session.
    """
    return bool(_any())


def matching_rules(
    scopes: tuple[str, str],
    top: Path,
    folder: Path,
    command: str,
    files: Sequence[Path],
    *,
    in_powershell: bool = False,
) -> list[Rule]:
    """Return the rules whose globs match a command or the files that it changes.

    `scopes` are the project's and the user's, and `folder` is where the command runs.
    """
    rules = _in_scopes(project=scopes[0], user=scopes[1])
    call = shellcalls.read(command if rules else "", in_powershell)
    locations, emptied = [], []
    if any(rule.on_path for rule in rules):
        changed = [*files, *_paths(call.changed, folder)]
        locations = [location for file in changed for location in _locations(file, top)]
        emptied = [
            path.relative_to(checkout).parts
            for gone in _paths(call.removed, folder)
            for path, checkout in _locations(gone, top)
            if checkout
        ]
    return [
        rule
        for rule in rules
        if any(globs.matches_command(glob, call) for glob in rule.on_command)
        or any(_applies_to(rule, *location) for location in locations)
        or any(globs.lies_below(glob, parts) for glob in rule.on_path for parts in emptied)
    ]


def _paths(names: list[str], folder: Path) -> list[Path]:
    named = [_expanded(name) for name in dict.fromkeys(names) if "\0" not in name]
    return [folder / name for name in named if 0 < len(name) <= limits.PATH_CHARS][: limits.FILES]


def _locations(file: Path, top: Path) -> Iterator[tuple[Path, Path | None]]:
    """Yield a file's path, as named and with links resolved, with each checkout that holds it."""
    for path in map(Path, {os.path.normpath(file), os.path.realpath(file)}):
        nearest = next((up for up in path.parents if os.path.lexists(up / ".git")), None)
        if nearest and nearest != top and git.are_worktrees(nearest, top):
            # Where a worktree is kept, such as .claude/worktrees, is no part of its files' paths.
            yield path, nearest
        else:
            yield from ((path, up) for up in {nearest, top if path.is_relative_to(top) else None})


def _applies_to(rule: Rule, path: Path, checkout: Path | None) -> bool:
    """Return whether the rule's globs cover a path. A glob that starts with `!` excludes it."""
    fitting = [glob for glob in rule.on_path if _covers(glob.removeprefix("!"), path, checkout)]
    return bool(fitting) and not any(glob.startswith("!") for glob in fitting)


def _covers(glob: str, path: Path, checkout: Path | None) -> bool:
    if _fits(glob, path, checkout, ignore_case=False):
        return True
    return _fits(glob, path, checkout, ignore_case=True) and _ignores_case(path)


def _fits(glob: str, path: Path, checkout: Path | None, *, ignore_case: bool) -> bool:
    matches = partial(globs.matches_path, ignore_case=ignore_case)
    rooted = os.path.splitdrive(_expanded(glob))[1]
    if rooted.startswith(("/", os.sep)) and matches(rooted, path.parts[1:]):
        return True
    if checkout is None:
        return "/" not in glob and matches(glob, [path.name])
    return matches(glob, path.relative_to(checkout).parts)


def _ignores_case(path: Path) -> bool:
    """Return whether the file's disk ignores case.

    Git's config may say so. Otherwise the nearest existing name is tried in another case.
    """
    if (repository := git.find(path.parent)) and repository.ignores_case():
        return True
    for known in (path, *path.parents):
        if known.name != known.name.swapcase() and os.path.exists(known):
            other = known.with_name(known.name.swapcase())
            return os.path.exists(other) and os.path.samefile(known, other)
    return False


def _expanded(name: str) -> str:
    return f"{caller.current().user_home()}{name[1:]}" if name.startswith("~/") else name


def _acting() -> QuerySet[Rule]:
    return Rule.objects.filter(acts=True)


@Prepared
def _any() -> QuerySet[Rule]:
    return _acting().only("pk")[:1]


@Prepared
def _in_scopes() -> QuerySet[Rule]:
    overridden = Entry.objects.filter(overridden_in(Slot("project")), pk=OuterRef("entry"))
    return _acting().filter(
        ~Exists(overridden),
        entry__scope__in=[Slot("project"), Slot("user")],
        entry__status=Status.ACTIVE,
        entry__kind=Kind.RULE,
    )
