"""Opens a text in the user's editor."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memory.core import caller, paths, textfiles
from memory.core.errors import AisquareError


@contextmanager
def editing(original: str) -> Iterator[str]:
    """Yield the text as the user's editor leaves it. If the block refuses it, the draft is kept."""
    who = caller.current()
    who.require_own_process()
    editor = who.env.get("VISUAL") or who.env.get("EDITOR")
    if not editor and not who.stdin_is_terminal:
        message = "There is no editor to open. Pass --text or another flag, or set EDITOR."
        raise AisquareError("invalid_value", message)
    descriptor, name = tempfile.mkstemp(".md", dir=paths.private_folder(paths.home() / "drafts"))
    draft = Path(name)
    with os.fdopen(descriptor, "w", encoding="utf-8") as file:
        file.write(original + "\n")
    try:
        _open(editor, name)
        edited = textfiles.read(draft).text
    except (OSError, ValueError, subprocess.CalledProcessError) as problem:
        draft.unlink(missing_ok=True)
        message = f"The editor failed, so nothing was changed: {problem}. Check VISUAL and EDITOR."
        raise AisquareError("invalid_value", message) from None
    try:
        yield edited
    except AisquareError as problem:
        if edited.strip():
            raise AisquareError(
                problem.code, f"{problem.message} Your text is in {draft}."
            ) from None
        draft.unlink()
        raise
    draft.unlink()


def _open(editor: str | None, file: str) -> None:
    env = dict(caller.current().env)
    if os.name == "nt":
        # Only the shell finds a batch file, such as VS Code's `code`.
        subprocess.run(f'{editor or "notepad"} "{file}"', shell=True, env=env, check=True)
    else:
        subprocess.run([*shlex.split(editor or "vi"), file], env=env, check=True)
