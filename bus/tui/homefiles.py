"""Saves the board's theme and screenshots in aisquare's home, never in the repository."""

import re
from contextlib import suppress
from itertools import count
from pathlib import Path

from django.utils import timezone

from bus.tui import clock
from memory.core import paths, textfiles
from memory.core.errors import AisquareError


def theme() -> str:
    with suppress(OSError, AisquareError):
        return textfiles.read(_theme_file(), 1_000).text.strip()
    return ""


def save_theme(name: str) -> None:
    textfiles.write_atomic(_theme_file(), f"{name}\n".encode())


def save_screenshot(svg: str) -> Path:
    folder = paths.private_folder(paths.home() / "screenshots")
    stem = f"board-{clock.local(timezone.now()):%Y%m%d-%H%M%S}"
    names = (folder / (f"{stem}-{n}.svg" if n > 1 else f"{stem}.svg") for n in count(1))
    file = next(name for name in names if not name.exists())
    # Rich links two web fonts, which a viewer would fetch.
    textfiles.write_atomic(file, re.sub(r"@font-face \{[^{}]*+\}", "", svg, count=2).encode())
    return file


def _theme_file() -> Path:
    return paths.home() / "board-theme"
