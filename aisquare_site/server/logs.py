"""Formats the server's log as lines of text or of JSON."""

import json
import logging
import re
from datetime import UTC, datetime
from typing import Any

from memory.core import text

# Wider than a real token, so that a mistyped one goes too.
_TOKEN = re.compile(r"asq_[\w%-]+")


class TokenlessFormatter(logging.Formatter):
    """Removes the keys, login codes and terminal escapes that requests and tracebacks may hold."""

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%SZ")

    def format(self, record: logging.LogRecord) -> str:
        return _tokenless(super().format(record))


class JsonFormatter(logging.Formatter):
    """Writes one object a line. A request's query is left out, as it may hold people's searches."""

    def format(self, record: logging.LogRecord) -> str:
        fields: dict[str, Any] = {
            "time": text.timestamp(datetime.fromtimestamp(record.created, UTC)),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
        }
        match record.name, record.args:
            case "uvicorn.access", (client, method, str(target), _, status):
                path = target.partition("?")[0]
                fields |= {"message": f"{method} {path} {status}", "client": client}
                fields |= {"method": method, "path": path, "status": status}
            case _:
                fields["message"] = record.getMessage()
        if record.exc_info:
            fields["traceback"] = self.formatException(record.exc_info)
        return json.dumps(
            {k: _tokenless(v) if isinstance(v, str) else v for k, v in fields.items()}
        )


def _tokenless(said: str) -> str:
    return _TOKEN.sub("[redacted]", text.clean(said))
