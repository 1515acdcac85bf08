"""Reads Claude Code's transcripts: one JSON Lines file for each session."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from memory.transcripts import clientpaths
from memory.transcripts.models import TurnKind
from memory.transcripts.readers import usage
from memory.transcripts.readers.base import (
    PendingCalls,
    RawSession,
    RawTurn,
    Reader,
    checklist,
    moment,
    turns_of_tool_call,
)
from memory.transcripts.readers.rows import Row, string, table, tables, words
from memory.transcripts.readers.streams import TranscriptFile

# The first answer is within so many rows of the first prompt.
FORK_ROWS = 100
MAX_TASKS = 200
# The client files these as the user's messages, though it wrote them itself.
CLIENT_WRITTEN = ("<command-name>", "<command-message>", "<local-command-", "<task-notification>")
# The first of these that a tool call has says best what it does.
MAIN_INPUTS = ("command", "file_path", "pattern", "url", "query", "description")

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code \d+\n?")
_NEVER_RAN = re.compile(r"<tool_use_error>|The user doesn't want|\[Request interrupted|Permission ")
_REFUSAL = "The user doesn't want to proceed"
_REASON = re.compile(r"the user said:\s*(.+?)(?:\n\nNote: |\Z)", re.DOTALL)
_WANTS_TO_CLARIFY = "The user wants to clarify these questions"
_ANSWER = re.compile(
    r'(?<=[:,] )"([^\n]{1,1000}?)"="((?s:.){0,4000}?)"(?=, "|\. [A-Z]|\.?\Z| [a-z]+ [a-z]+:)'
)
_LIMIT = re.compile(r"limit reached|hit your .{0,40}limit|out of (?:extra )?usage", re.IGNORECASE)
_TASK_NUMBER = re.compile(r"Task #(\w{1,20}) created")
_SUMMARY = re.compile(r"^(?:Summary:|<summary>)$", re.MULTILINE)
_AFTER_SUMMARY = re.compile(
    r"</summary>|If you need specific details from before"
    r"|(?:Please c|C)ontinue the conversation from"
)


class ClaudeCodeReader(Reader):
    agent = "claude-code"

    def usual_files(self, folders: list[Path]) -> Iterable[Path]:
        return clientpaths.claude_code().glob("*/*.jsonl")

    def recognises(self, source: TranscriptFile) -> bool:
        return any("type" in row and "sessionId" in row for row in source.first_rows)

    def sessions(self, source: TranscriptFile) -> Iterator[RawSession]:
        """Yield the file's session. A subagent's file has its parent's id, and gives none."""
        rows = source.reopened().rows()
        first = next((r for r in rows if _is_message(r) and string(r, "sessionId")), None)
        if first is None:
            return
        # A session that was forked starts with rows that name the one it came from.
        named, stem = first["sessionId"], source.path.stem
        own = stem if _UUID.fullmatch(stem) else named
        answer = next((r for r in islice(rows, FORK_ROWS) if r.get("type") == "assistant"), None)
        parent = string(first, "forkedFrom", "sessionId") or string(answer, "requestSessionId")
        parent = parent or named
        yield RawSession(
            own,
            _turns(source),
            source.stamp,
            folder=string(first, "cwd"),
            forked_from="" if parent == own else parent,
            scripted=string(first, "entrypoint").startswith("sdk"),
        )

    def usages(self, source: TranscriptFile, state: Row) -> Iterator["usage.RawUsage"]:
        """Yield a usage for each row of an answer. Every block of an answer has a row."""
        for row in source.rows():
            if row.get("type") == "assistant" and not _is_copied(row):
                counts = table(row, "message", "usage")
                answer = string(row, "message", "id") or string(row, "uuid")
                yield usage.RawUsage(
                    answer and answer + string(row, "requestId"),
                    moment(row.get("timestamp")),
                    usage.tokens(counts, "input_tokens", "cache_creation_input_tokens"),
                    usage.tokens(counts, "cache_read_input_tokens"),
                    usage.tokens(counts, "output_tokens"),
                )

    def subagent_files(self, path: Path, session_id: str) -> Iterable[Path]:
        return (path.with_suffix("") / "subagents").rglob("*.jsonl")

    def usage_limit(self, newest_first: Iterable[Row], screen: str) -> "usage.UsageLimit | None":
        for row in newest_first:
            if row.get("type") != "assistant" or not _is_message(row):
                continue
            if row.get("isApiErrorMessage"):
                said = words(table(row, "message").get("content"))
                if row.get("error") not in ("rate_limit", "billing_error") and not _LIMIT.search(
                    said
                ):
                    return None
                resets_at = moment(table(row, "quotaLimits").get("resetsAt"))
                return usage.limit(said, moment(row.get("timestamp")), resets_at)
            if string(row, "message", "model") != "<synthetic>":
                break
        return None


class ShownTurn(NamedTuple):
    """A piece of the conversation as a person follows it. It is not redacted yet."""

    voice: Literal["user", "agent", "hook", "tool", "result", "error", "client"]
    said: str


def shown_turns(row: Row) -> Iterator[ShownTurn]:
    """Yield what a row shows, including the tool calls and hooks' texts that are never stored."""
    if row.get("isSidechain") or row.get("isMeta") or row.get("isCompactSummary"):
        return
    kind, attachment = row.get("type"), table(row, "attachment")
    if kind == "system" and row.get("subtype") == "compact_boundary":
        yield ShownTurn("client", "The conversation was compacted.")
    elif kind == "attachment" and attachment.get("type") == "hook_additional_context":
        yield ShownTurn("hook", words(attachment.get("content")))
    elif _is_queued_prompt(row):
        yield ShownTurn("user", words(attachment["prompt"]))
    elif _is_message(row):
        content = table(row, "message").get("content")
        for block in tables(content) or [{"type": "text", "text": content}]:
            yield from _shown_block(block, row)


def _shown_block(block: Row, row: Row) -> Iterator[ShownTurn]:
    kind = block.get("type")
    if kind == "tool_use":
        arguments = table(block, "input")
        values = [*map(arguments.get, MAIN_INPUTS), *arguments.values()]
        main = next((value for value in values if isinstance(value, str)), "")
        yield ShownTurn("tool", f"{string(block, 'name')} {main}")
    elif kind == "tool_result":
        yield ShownTurn("error" if block.get("is_error") else "result", words(block.get("content")))
    elif kind == "text":
        said = words(block.get("text"))
        if row["type"] == "assistant":
            yield ShownTurn("agent", said)
        else:
            is_typed = _is_from_person(row) and not said.lstrip().startswith(CLIENT_WRITTEN)
            yield ShownTurn("user" if is_typed else "client", said)


def _is_message(row: Row) -> bool:
    return row.get("type") in ("user", "assistant") and not row.get("isSidechain")


def _is_copied(row: Row) -> bool:
    """Return whether a fork took this row over from the session that it came from."""
    return "forkedFrom" in row or string(row, "requestSessionId") not in ("", row.get("sessionId"))


def _turns(source: TranscriptFile) -> Iterator[RawTurn]:
    tools = _ToolTracker()
    for row in source.rows():
        for said in _turns_of_row(row, tools):
            # "HEAD" is how it writes that no branch is checked out.
            said.branch = "" if (branch := string(row, "gitBranch")) == "HEAD" else branch
            yield said


def _turns_of_row(row: Row, tools: "_ToolTracker") -> Iterator[RawTurn]:
    at, content = moment(row.get("timestamp")), table(row, "message").get("content")
    if _is_queued_prompt(row):
        yield RawTurn(TurnKind.USER, words(row["attachment"]["prompt"]), at)
    elif not _is_message(row):
        return
    elif row["type"] == "assistant":
        if string(row, "message", "model") != "<synthetic>" and not row.get("isApiErrorMessage"):
            yield RawTurn(TurnKind.AGENT, words(content), at)
        for block in tables(content):
            if block.get("type") == "tool_use":
                yield from tools.call(block, at)
    elif results := [block for block in tables(content) if block.get("type") == "tool_result"]:
        for result in results:
            yield from tools.result(result, at)
    elif row.get("isCompactSummary"):
        yield RawTurn(TurnKind.SUMMARY, _summary(words(content)), at)
    elif _is_from_person(row):
        yield RawTurn(TurnKind.USER, words(content), at)


class _ToolTracker:
    """Follows a session's tool calls, and the task list that they change step by step."""

    def __init__(self) -> None:
        self._calls = PendingCalls()
        self._awaited: dict[str, Row] = {}
        self._tasks: dict[str, Row] = {}

    def call(self, block: Row, at: datetime | None) -> Iterator[RawTurn]:
        name, arguments = string(block, "name"), table(block, "input")
        if name in ("TaskCreate", "AskUserQuestion"):
            self._awaited[string(block, "id")] = block
        elif name == "TaskUpdate" and (task := self._tasks.get(str(arguments.get("taskId")))):
            task.update({key: arguments[key] for key in ("subject", "status") if key in arguments})
            yield RawTurn(TurnKind.TODO, checklist(self._tasks.values()), at)
        else:
            yield from self._calls.start(
                string(block, "id"), turns_of_tool_call(name, arguments, at)
            )

    def result(self, result: Row, at: datetime | None) -> Iterator[RawTurn]:
        call_id, output = string(result, "tool_use_id"), words(result.get("content"))
        failed = _has_failed(output) if result.get("is_error") else False
        yield from self._calls.finish(call_id, failed, _EXIT_CODE.sub("", output, count=1))
        call = self._awaited.pop(call_id, {})
        if result.get("is_error"):
            reason = _REASON.search(output) if output.startswith(_REFUSAL) else None
            if reason and not reason[1].startswith(_WANTS_TO_CLARIFY):
                yield RawTurn(TurnKind.USER, reason[1], at)
        elif call.get("name") == "AskUserQuestion":
            for question, answer in _ANSWER.findall(output[:20_000]):
                yield from (
                    RawTurn(TurnKind.AGENT, question, at),
                    RawTurn(TurnKind.USER, answer, at),
                )
        elif call and len(self._tasks) < MAX_TASKS and (number := _TASK_NUMBER.match(output)):
            self._tasks[number[1]] = {"subject": string(call, "input", "subject")}
            yield RawTurn(TurnKind.TODO, checklist(self._tasks.values()), at)


def _summary(said: str) -> str:
    """Drop the client's preamble and closing orders, and the model's notes before its summary."""
    start = _SUMMARY.search(said)
    said = said[start.end() :] if start else said.partition("\n")[2]
    return _AFTER_SUMMARY.split(said)[0]


def _has_failed(error: str) -> bool | None:
    if _EXIT_CODE.match(error):
        return True
    return None if _NEVER_RAN.match(error) or "hook" in error[:200].lower() else True


def _is_from_person(row: Row) -> bool:
    return (
        row.get("promptSource") != "system"
        and string(row, "origin", "kind") in ("", "human")
        and not (row.get("isMeta") or row.get("isCompactSummary"))
    )


def _is_queued_prompt(row: Row) -> bool:
    """Return whether a row is a prompt sent while the agent worked, which is an attachment."""
    attachment = table(row, "attachment")
    return (
        attachment.get("type") == "queued_command"
        and attachment.get("commandMode", "prompt") == "prompt"
        and "prompt" in attachment
        and not row.get("isSidechain")
        and _is_from_person(attachment)
    )
