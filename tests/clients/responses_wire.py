"""OpenAI's Responses API, as far as Codex needs it."""

import json
import secrets
from itertools import takewhile

from tests.clients.script import Step


def is_agent_turn(path: str, request: dict) -> bool:
    """Newer models get their tools as an item of the input. A title is asked for in a format."""
    holders = [request, *request.get("input", [])]
    if (request.get("text") or {}).get("format"):
        return False
    return path == "/v1/responses" and any(holder.get("tools") for holder in holders)


def reply(path: str, request: dict, step: Step) -> tuple[str, str]:
    serial = secrets.token_hex(8)
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    events = [
        _event("response.created", response={"id": f"resp_{serial}"}),
        _event("response.output_item.done", item=_item(step, serial)),
        _event("response.completed", response={"id": f"resp_{serial}", "usage": usage}),
    ]
    return "text/event-stream", "".join(events)


def heard(request: dict) -> str:
    items = request["input"]
    return "\n".join(_text(item.get("content") or item.get("output") or "") for item in items)


def news(request: dict) -> str:
    """What was sent since the model last spoke."""

    def is_sent(item: dict) -> bool:
        return item.get("role") != "assistant" and not item.get("type", "").endswith("_call")

    return heard({"input": list(takewhile(is_sent, request["input"][::-1]))[::-1]})


def tool_results(request: dict) -> dict[str, str]:
    return {item["call_id"]: _text(item["output"]) for item in request["input"] if "output" in item}


def _item(step: Step, serial: str) -> dict:
    if not step.tool:
        words = [{"type": "output_text", "text": step.text}]
        return {"type": "message", "role": "assistant", "id": f"msg_{serial}", "content": words}
    namespace, _, name = step.tool.rpartition(".")
    call = {"call_id": f"call_{serial}", "name": name} | (
        {"namespace": namespace} if namespace else {}
    )
    if step.text:
        return call | {"type": "custom_tool_call", "input": step.text}
    return call | {"type": "function_call", "arguments": json.dumps(step.input)}


def _text(content: str | list[dict]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text", "") for part in content)


def _event(name: str, **data) -> str:
    return f"event: {name}\ndata: {json.dumps({'type': name, **data})}\n\n"
