"""Reads and writes the settings in `config.toml`, keeping unknown keys and comments."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from memory.core import caller, limits, paths, textfiles
from memory.core.errors import AisquareError
from memory.core.system import locks

DEFAULT_PROFILE = "default"
REDACTION_LEVELS = ("off", "standard", "strict")


def one_of(*choices: str) -> Callable[[str], str]:
    """Return a parser that accepts only these words."""

    def parse(typed: str) -> str:
        if typed.lower() not in choices:
            raise ValueError(f"use one of {', '.join(choices)}")
        return typed.lower()

    return parse


def switch(typed: str) -> bool:
    """Parse a setting that is on or off."""
    if typed.lower() not in caller.ON | caller.OFF:
        raise ValueError("use true or false")
    return typed.lower() in caller.ON


def between(low: int, high: int) -> Callable[[str], int]:
    """Return a parser for a whole number in this range."""

    def parse(typed: str) -> int:
        if not (typed.isdecimal() and len(typed) < 12 and low <= int(typed) <= high):
            raise ValueError(f"use a whole number from {low} to {high}")
        return int(typed)

    return parse


def profile_name(typed: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,63}", typed):
        raise ValueError("use letters, digits, dots and dashes")
    return typed


def address(typed: str) -> str:
    if typed and not (typed.isprintable() and re.fullmatch(r"https?://[^\s@]+", typed)):
        raise ValueError("use an http:// or https:// address with no password in it")
    return typed


@dataclass(frozen=True)
class Setting:
    default: Any
    parse: Callable[[str], Any]


SETTINGS = {
    "profile": Setting(DEFAULT_PROFILE, profile_name),
    "api_url": Setting("", address),
    "default_pool": Setting("project", one_of("project", "user")),
    "capture.enabled": Setting(True, switch),
    "retention.prompts_days": Setting(0, between(0, 36_500)),
    "retention.activity_days": Setting(0, between(0, 36_500)),
    "capture.directives": Setting(True, switch),
    "enforce.enabled": Setting(False, switch),
    "redaction.level": Setting("standard", one_of(*REDACTION_LEVELS)),
    "wake.enabled": Setting(True, switch),
    "wake.per_hour": Setting(30, between(1, 10_000)),
    "briefing.budget": Setting(
        6_000, between(limits.BRIEFING_MIN_BYTES, limits.BRIEFING_MAX_BYTES)
    ),
    "recall.on_prompt": Setting(True, switch),
    "sync.automatic": Setting(True, switch),
    "sync.user_pool": Setting(True, switch),
    "sync.activity": Setting(False, switch),
    "sync.diaries": Setting(False, switch),
}


def main_file() -> Path:
    return paths.home() / "config.toml"


def profile() -> str:
    """Return the name of the profile in use."""
    who = caller.current()
    chosen = who.profile or who.env.get("AISQUARE_PROFILE")
    return _parse("profile", chosen or _stored(main_file()).get("profile", DEFAULT_PROFILE))  # type: ignore[no-any-return]


def in_profile(name: str) -> AbstractContextManager[object]:
    """Use another profile's settings inside the block.

    A worker has no profile of its own, and must not redact less than the user's profile does.
    """
    return caller.serving(replace(caller.current(), profile=name, state=caller.CallState()))


def file() -> Path:
    """Return the settings file of the profile in use."""
    return _file_of(profile())


def _file_of(name: str) -> Path:
    return main_file() if name == DEFAULT_PROFILE else paths.home() / "profiles" / f"{name}.toml"


def load() -> dict[str, Any]:
    """Return every setting by its dotted name. The file is read once for each command."""
    state = caller.current().state
    if state.config is None:
        name = profile()
        path = _file_of(name)
        values = {key: setting.default for key, setting in SETTINGS.items()}
        for key, value in _stored(path).items():
            values[key] = _parse(key, value, path) if key in SETTINGS else value
        state.config = values | {"profile": name}
    return state.config


def fall_back() -> None:
    """Use cautious defaults in place of a settings file that cannot be read.

    The file may have asked for privacy, so capture is off and redaction is strict.
    """
    defaults = {key: setting.default for key, setting in SETTINGS.items()}
    cautious = {"capture.enabled": False, "redaction.level": "strict", "wake.enabled": False}
    caller.current().state.config = defaults | cautious


def get(key: str) -> Any:
    values = load()
    if key not in values:
        raise _unknown(key)
    return values[key]


def nested() -> dict[str, Any]:
    """Return the settings as nested dictionaries."""
    tree: dict[str, Any] = {}
    for key, value in load().items():
        *tables, name = key.split(".")
        branch = tree
        for table in tables:
            branch = branch.setdefault(table, {})
        branch[name] = value
    return tree


def as_text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def save(key: str, typed: str) -> Any:
    """Validate one setting, write it to the profile's file, and return its parsed value."""
    import tomlkit  # Slow to load, and hooks only read settings.

    if key not in SETTINGS:
        raise _unknown(key)
    value = _parse(key, typed)
    path = main_file() if key == "profile" else file()
    paths.private_folder(path.parent)
    with locks.file_lock(paths.home() / "config.lock", wait=10):
        _stored(path)
        original = textfiles.read(path) if path.exists() else None
        document = tomlkit.parse(original.text if original else "")
        *tables, name = key.split(".")
        branch: Any = document
        for table in tables:
            branch = branch.setdefault(table, tomlkit.table())
        branch[name] = value
        edited = tomlkit.dumps(document)
        textfiles.write_atomic(path, original.encode(edited) if original else edited.encode())
    caller.current().state.config = None
    return value


def _parse(key: str, value: Any, source: Path | None = None) -> Any:
    try:
        return SETTINGS[key].parse(as_text(value).strip())
    except ValueError as problem:
        where = f" in {source}" if source else ""
        message = f"{key}{where} cannot be {value!r:.100}: {problem}."
        raise AisquareError("invalid_value", message, str(value)) from None


def _unknown(key: str) -> AisquareError:
    return AisquareError(
        "unknown_key", f"There is no setting {key!r}. Use one of {', '.join(SETTINGS)}.", key
    )


def _stored(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    return _parse_toml(textfiles.read(path, limits.CONFIG_BYTES).text, path)


@lru_cache(maxsize=8)
def _parse_toml(source: str, path: Path) -> dict[str, Any]:
    from memory.core.parsers import tomltext  # Most homes have no file, so hooks skip tomllib.

    try:
        values = _flatten(tomltext.parse(source))
    except ValueError as problem:
        message = f"{path} is not valid TOML: {problem}. Correct it, or move it away."
        raise AisquareError("invalid_file", message, str(path)) from None
    for key in values:
        if any(known.startswith(f"{key}.") or key.startswith(f"{known}.") for known in SETTINGS):
            message = f"{key} in {path} clashes with one of our settings. Remove that line."
            raise AisquareError("invalid_file", message, str(path))
    return values


def _flatten(table: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in table.items():
        key = prefix + name
        if isinstance(value, dict):
            flat |= _flatten(value, f"{key}.")
        else:
            flat[key.lower() if key.lower() in SETTINGS else key] = value
    return flat
