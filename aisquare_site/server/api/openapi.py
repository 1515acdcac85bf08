"""Adds to the OpenAPI document what all operations share: errors, `project` and `session`."""

from http import HTTPStatus
from typing import Any

from memory.api import callers, errors

INTRODUCTION = f"""\
One lasting memory and one team bus for coding agents. Fields have the names that `--json` gives.

- **Key**: press Authorize and paste your key. On the server's own machine,
  `aisquare serve --show-token` prints one. A member of a team server makes one with
  `aisquare access key issue --program`.
- **Session**: send `{callers.SESSION_HEADER}: NAME`, `?session=NAME` or `"session"` in a body,
  and you act as `{callers.PREFIX}NAME`. Give every worker its own name.
- **Project**: the one that the server was started in, unless `?project=` names another.
- **Errors**: always `{{error, message, ref?}}`.
"""
ERROR = {
    "type": "object",
    "required": ["error", "message"],
    "properties": {
        "error": {"type": "string", "description": "A stable code, for programs."},
        "message": {"type": "string", "description": "The cause and the fix, for people."},
        "ref": {"type": "string", "description": "The id or field at fault."},
    },
}
PROJECT = {
    "in": "query",
    "name": "project",
    "description": "A project's name or id. By default, the one that the server was started in.",
    "schema": {"type": "string"},
}
SESSION = {
    "in": "header",
    "name": callers.SESSION_HEADER,
    "description": "Your session's name. `?session=` does the same.",
    "schema": {"type": "string", "pattern": callers.NAME_PATTERN},
}
READING = (400, 401, 403, 404, 409, 422, 429, 503)


def complete(description: dict[str, Any]) -> None:
    components = description["components"]
    components["schemas"]["Error"] = ERROR
    components["responses"] = {_name(status): _response(status) for status in errors.CODES}
    for path, operations in description["paths"].items():
        for method, operation in operations.items():
            operation["parameters"] += _common_parameters(path, method)
            for status in READING if method == "get" else sorted([*READING, 413]):
                operation["responses"][status] = {"$ref": f"#/components/responses/{_name(status)}"}


def _common_parameters(path: str, method: str) -> list[dict[str, Any]]:
    if any(part in path for part in ("/projects", "/auth/", "/access/", "/relay/")):
        return []
    if "/sessions/" in path:
        return [] if method == "get" else [SESSION]
    return [PROJECT, SESSION] if method != "get" or path.endswith("briefing") else [PROJECT]


def _name(status: int) -> str:
    return f"Error{status}"


def _response(status: int) -> dict[str, Any]:
    codes = ", ".join(f"`{code}`" for code in errors.CODES[status])
    return {
        "description": f"{HTTPStatus(status).phrase}: {codes}",
        "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}},
    }
