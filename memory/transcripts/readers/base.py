"""The interface of a reader, the client-neutral records that it yields, and shared helpers."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memory.core.parsers import patches
from memory.transcripts.models import TurnKind
from memory.transcripts.readers.rows import Row, string, tables

if TYPE_CHECKING:
    from memory.transcripts.readers.streams import TranscriptFile
    from memory.transcripts.readers.usage import RawUsage, UsageLimit

SHELL_TOOLS = frozenset(
    {"bash", "shell", "powershell", "run_shell_command", "run_terminal_cmd", "exec_command"}
    | {"shell_command", "local_shell", "run_in_terminal"}
)
EDITING_TOOLS = frozenset(
    {"write", "edit", "multiedit", "notebookedit", "write_file", "replace", "create", "delete"}
    | {"strreplace", "str_replace", "search_replace", "edit_file"}
    | {"create_file", "replace_string_in_file", "insert_edit_into_file", "edit_notebook_file"}
)
PATH_KEYS = ("file_path", "filePath", "path", "notebook_path", "target_file")
NEW_TEXT_KEYS = ("content", "contents", "file_text", "new_string", "newString", "new_str", "code")
OLD_TEXT_KEYS = ("old_string", "oldString", "old_str")
# Claude Code's and opencode's, Gemini CLI's, Codex's, Cursor's and Copilot's.
TODO_TOOLS = frozenset({"todowrite", "write_todos", "update_plan", "todo_write", "update_todo"})
STEP_KEYS = ("content", "step", "description", "subject")
CHECKBOXES = {"completed": "[x]", "in_progress": "[~]", "pending": "[ ]"}
MAX_PENDING_CALLS = 200
VOICES = {"user": TurnKind.USER, "assistant": TurnKind.AGENT}

_PLAN_FILE = re.compile(r"[/\\]plans[/\\][^/\\]{1,200}\.md$|(?<![a-z])plan\.md$", re.IGNORECASE)
_COMMITTED = re.compile(r"^\[[^\]\n]{1,300} ([0-9a-f]{7,40})\] (.{1,300})", re.MULTILINE)


@dataclass
class RawTurn:
    """A turn as its client recorded it. It is not redacted yet."""

    voice: TurnKind
    text: str
    at: datetime | None = None
    # None where the client does not say how a command ended, or it was never run.
    failed: bool | None = None
    output: str = ""
    # The lines that an edit added.
    written: str = ""
    # It wrote a whole file, so those lines may have been there before.
    is_whole: bool = False
    branch: str = ""


@dataclass
class RawSession:
    """A session as a reader found it in a file."""

    id: str
    # Reading starts only when this is iterated, so that passing over a session costs little.
    turns: Iterable[RawTurn]
    # Changes whenever the session does.
    stamp: str
    folder: str = ""
    remote: str = ""
    # The session whose history this one began with.
    forked_from: str = ""
    # For a client that gives every turn the time of the session's start: the latest it can be.
    ended_by: datetime | None = None
    # For a client that notes it only once.
    branch: str = ""
    # A program gave its prompts, so they teach nothing.
    scripted: bool = False


class Reader(ABC):
    """Reads one client's transcript format."""

    agent: str
    # Whether its sessions are work on one project, so that rules can be learned from them.
    teaches = True
    # Whether one file holds many sessions.
    shares_files = False

    def usual_files(self, folders: list[Path]) -> Iterable[Path]:
        return ()

    @abstractmethod
    def recognises(self, source: TranscriptFile) -> bool: ...

    @abstractmethod
    def sessions(self, source: TranscriptFile) -> Iterator[RawSession]: ...

    def usages(self, source: TranscriptFile, state: Row) -> Iterable[RawUsage]:
        """Yield the tokens of each answer. A later one with the same key replaces an earlier one.

        The source may start in the middle of its file. `state` is kept between such readings.
        """
        return ()

    def subagent_files(self, path: Path, session_id: str) -> Iterable[Path]:
        return ()

    def usage_limit(self, newest_first: Iterable[Row], screen: str) -> UsageLimit | None:
        """Return the limit that stopped the session, unless the model has answered since."""
        return None


class PendingCalls:
    """Holds tool calls until their results arrive in later rows."""

    def __init__(self) -> None:
        self._waiting: dict[str, list[RawTurn]] = {}

    def start(self, call_id: str, turns: list[RawTurn]) -> list[RawTurn]:
        """Hold a call's commands and edits, and return its plans and to-do lists.

        Those are returned at once, since a session that is killed never gives the result.
        """
        if waiting := [turn for turn in turns if turn.voice in (TurnKind.COMMAND, TurnKind.EDIT)]:
            self._waiting[call_id] = waiting
        if len(self._waiting) > MAX_PENDING_CALLS:
            del self._waiting[next(iter(self._waiting))]
        return [turn for turn in turns if turn not in waiting]

    def finish(self, call_id: str, failed: bool | None, output: str) -> list[RawTurn]:
        return finished(self._waiting.pop(call_id, []), failed, output)


def turns_of_tool_call(tool: str, arguments: Row, at: datetime | None) -> list[RawTurn]:
    """Return the commands, edits and plans of a tool call. Reads and searches give none."""
    tool = tool.lower()
    if tool in SHELL_TOOLS:
        command = command_line(arguments.get("command") or arguments.get("cmd"))
        return patched(command, at) or [RawTurn(TurnKind.COMMAND, command, at)]
    if tool in ("apply_patch", "applypatch", "patch"):
        return patched("\n".join(v for v in arguments.values() if isinstance(v, str)), at)
    if tool == "multi_replace_string_in_file":
        each = tables(arguments.get("replacements"))
        return [turn for one in each for turn in turns_of_tool_call("edit", one, at)]
    if tool in EDITING_TOOLS:
        edits = [arguments, *tables(arguments.get("edits"))]
        old = {line for edit in edits for line in _first(edit, OLD_TEXT_KEYS).splitlines()}
        new = (line for edit in edits for line in _first(edit, NEW_TEXT_KEYS).splitlines())
        written = "\n".join(line for line in new if line not in old)
        edit = RawTurn(
            TurnKind.EDIT, _first(arguments, PATH_KEYS), at, written=written, is_whole=not old
        )
        is_plan = edit.is_whole and _PLAN_FILE.search(edit.text[-300:])
        return [edit, RawTurn(TurnKind.PLAN, written, at)] if is_plan else [edit]
    if tool == "exitplanmode":
        return [RawTurn(TurnKind.PLAN, string(arguments, "plan"), at)]
    if tool in TODO_TOOLS:
        steps = tables(arguments.get("todos") or arguments.get("plan"))
        return [RawTurn(TurnKind.TODO, string(arguments, "todos") or checklist(steps), at)]
    return []


def checklist(steps: Iterable[Row]) -> str:
    """Write a to-do list as Markdown. Steps that were cancelled are left out."""
    return "\n".join(
        f"- {box} {' '.join(_first(step, STEP_KEYS).split())}"
        for step in steps
        if (box := CHECKBOXES.get(string(step, "status") or "pending"))
    )


def finished(turns: list[RawTurn], failed: bool | None, output: str) -> list[RawTurn]:
    """Return the turns with their result. An edit that failed or was refused is dropped."""
    for turn in turns:
        turn.failed, turn.output = failed, output if failed else ""
    kept = [turn for turn in turns if turn.voice != TurnKind.EDIT or failed is False]
    if turns and turns[0].voice == TurnKind.COMMAND and "commit" in turns[0].text:
        made = _COMMITTED.findall(output[:10_000])
        kept += [RawTurn(TurnKind.COMMIT, " ".join(commit), turns[0].at) for commit in made]
    return kept


def patched(patch: str, at: datetime | None) -> list[RawTurn]:
    """Return an edit for each file in a patch."""
    names = patches.files(patch) if "*** Begin Patch" in patch else []
    written = added_lines(patch) if names else ""
    return [RawTurn(TurnKind.EDIT, name, at, written=written) for name in names]


def added_lines(diff: str) -> str:
    return "\n".join(line[1:] for line in diff.splitlines() if line.startswith("+"))


def command_line(command: Any) -> str:
    """Return a command as one string, without the shell that a client wraps around it."""
    if not isinstance(command, list):
        return command if isinstance(command, str) else ""
    parts = [part for part in command if isinstance(part, str)]
    is_wrapped = len(parts) >= 3 and parts[-2].lower() in ("-c", "-lc", "-command")
    return parts[-1] if is_wrapped else " ".join(parts)


def has_failed(exit_code: Any) -> bool | None:
    code = _number(exit_code)
    return None if code is None else code != 0


def moment(value: Any) -> datetime | None:
    """Parse ISO 8601, or seconds or milliseconds since 1970. Return None for anything else."""
    with suppress(ValueError, OverflowError, OSError):
        if number := _number(value):
            parsed = datetime.fromtimestamp(number / 1000 if number > 1e11 else number, UTC)
        else:
            parsed = datetime.fromisoformat(str(value)).astimezone(UTC)
        return parsed if parsed.year > 1970 else None
    return None


def _number(value: Any) -> float | None:
    with suppress(ValueError, TypeError, OverflowError):
        return float(value)
    return None


def _first(arguments: Row, keys: tuple[str, ...]) -> str:
    return next(filter(None, (string(arguments, key) for key in keys)), "")
