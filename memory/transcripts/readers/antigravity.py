"""Reads the end of an Antigravity transcript, for hooks. Its past sessions are not imported."""

from memory.core.parsers.prompts import typed_text
from memory.transcripts.readers.rows import latest_rows, string


def latest_exchange(path: str) -> tuple[str, str]:
    """Return the last prompt, and the model's last words since."""
    answer = ""
    for row in latest_rows(path):
        if row.get("type") == "USER_INPUT" and row.get("source") in (None, "USER_EXPLICIT"):
            return request_in(string(row, "content")), answer
        if row.get("type") == "PLANNER_RESPONSE":
            answer = answer or string(row, "content")
    return "", answer


def request_in(content: str) -> str:
    """Return what was typed, without the metadata that the client puts around it."""
    _, opened, rest = content.partition("<USER_REQUEST>")
    return typed_text(rest.rsplit("</USER_REQUEST>", 1)[0] if opened else content)
