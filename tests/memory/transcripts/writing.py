"""One story, written down as each client would write it, with the rows that are not the user's.

A story is a list of ("user", text), ("agent", text), ("run", command, exit code, output) and
("edit", file, content). Each writer puts it in the client's usual place, and gives the file.
Claude Code's also takes ("tool", name, input, result), ("summary", text) and ("branch", name).
"""

import hashlib
import json
import re
import sqlite3
from contextlib import closing

WHEN = "2025-03-04T10:00:00.000Z"
OURS = (
    "<aisquare-context>\n- [abcd1234] (rule by user) Never use bower, use bun\n</aisquare-context>"
)
WAKE = "<aisquare-team>\nNo, use deno not node\n</aisquare-team>"
STORY = [
    ("user", "Add a coupon table for café orders"),
    ("run", "python manage.py check", 127, "sh: python: command not found"),
    ("run", "python3 manage.py check", 0, "all fine"),
    ("edit", "shop/coupons.py", "RATE = 1\n"),
    ("agent", "I decided to keep coupons in Postgres. The table is there."),
    ("user", "no, use pnpm not npm"),
    ("agent", "Switched over."),
]


def put(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))
    return path


def claude_rows(folder, session, story, when=WHEN):
    common = {"sessionId": session, "cwd": folder, "timestamp": when}

    def row(kind, content, **more):
        return {"type": kind, "message": {"role": kind, "content": content}, **common, **more}

    yield {"type": "mode", "sessionId": session}
    yield {"type": "attachment", "attachment": {"type": "hook_success", "content": OURS}}
    yield row("user", "No, use meta not data", isMeta=True)
    yield row("user", "<command-name>/compact</command-name>")
    for number, (kind, said, *rest) in enumerate(story):
        if kind == "user":
            yield row("user", said, promptSource="typed")
        elif kind == "agent":
            yield row("assistant", [{"type": "text", "text": said}])
        elif kind == "branch":
            common["gitBranch"] = said
        elif kind == "summary":
            yield row("user", said, isCompactSummary=True)
        elif kind == "tool":
            call = {"type": "tool_use", "id": f"t{number}", "name": said, "input": rest[0]}
            yield row("assistant", [call])
            for output in rest[1:]:
                result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": output}
                yield row("user", [result | {"is_error": output.startswith("The user doesn't")}])
        else:
            call = {"name": "Bash", "input": {"command": said}}
            result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": "done"}
            if kind == "edit":
                given = {"file_path": f"{folder}/{said}", "content": rest[0]}
                call = {"name": "Write", "input": given}
            else:
                output = f"Exit code {rest[0]}\n" * bool(rest[0]) + rest[1]
                result |= {"is_error": bool(rest[0]), "content": output}
            yield row("assistant", [{"type": "tool_use", "id": f"t{number}", **call}])
            yield row("user", [result])
    yield row("user", "No, use deno not node", promptSource="system")
    yield row("user", "No, use sub not agent", isSidechain=True)


def claude_code(home, folder, session, story, when=WHEN):
    path = home / ".claude/projects" / re.sub(r"\W", "-", folder) / f"{session}.jsonl"
    return put(path, claude_rows(folder, session, story, when))


def _rollout(home, session, meta, payloads, when):
    rows = [("session_meta", {"id": session, **meta}), *payloads]
    path = home / f".codex/sessions/2025/03/04/rollout-2025-03-04T10-00-00-{session}.jsonl"
    return put(path, ({"timestamp": when, "type": kind, "payload": one} for kind, one in rows))


def _response(role, said):
    return "response_item", {"type": "message", "role": role, "content": [{"text": said}]}


def codex(home, folder, session, story, when=WHEN, **meta):
    rows = [_response("developer", OURS), _response("user", "<environment_context>x")]
    for kind, said, *rest in [*story, ("user", WAKE)]:
        if kind == "run":
            ran = {"command": ["/bin/bash", "-lc", said], "aggregated_output": rest[1]}
            item = {"type": "CommandExecution", "exit_code": rest[0], **ran}
        elif kind == "edit":
            change = {"type": "add", "content": rest[0]}
            item = {"type": "FileChange", "changes": {f"{folder}/{said}": change}}
        else:
            item = {"type": f"{kind.title()}Message", "content": [{"text": said}]}
            rows.append(_response("user" if kind == "user" else "assistant", said))
        rows.append(("event_msg", {"type": "item_completed", "item": item}))
    return _rollout(home, session, {"cwd": folder, **meta}, rows, when)


def older_codex(home, folder, session, story):
    rows = [_response("user", "# AGENTS.md instructions for shop\nNo, use deno not node")]
    for kind, said, *rest in story:
        if kind in ("user", "agent"):
            rows.append(_response("user" if kind == "user" else "assistant", said))
            rows.append(("event_msg", {"type": f"{kind}_message", "message": said}))
            continue
        patch = f"*** Begin Patch\n*** Add File: {said}\n+{rest[0]}\n*** End Patch"
        call = {"type": "custom_tool_call", "name": "apply_patch", "input": patch}
        output = json.dumps({"output": "Success", "metadata": {"exit_code": 0}})
        if kind == "run":
            given = json.dumps({"cmd": said})
            call = {"type": "function_call", "name": "exec_command", "arguments": given}
            output = f"Process exited with code {rest[0]}\nOutput:\n{rest[1]}"
        rows.append(("response_item", {"call_id": "c", **call}))
        answer = {"type": "function_call_output", "call_id": "c", "output": output}
        rows.append(("response_item", answer))
    return _rollout(home, session, {"cwd": folder}, rows, WHEN)


def _gemini_parts(home, folder, session, story):
    put(home / ".gemini/projects.json", [{"projects": {folder: "shop"}}])
    header = {"sessionId": session, "projectHash": hashlib.sha256(folder.encode()).hexdigest()}
    messages = [{"id": "c", "type": "user", "content": [{"text": "<session_context>x"}]}]
    for number, (kind, said, *rest) in enumerate(story):
        message = {"id": str(number), "timestamp": WHEN, "type": "gemini", "content": said}
        if kind == "user":
            hooked = f"<hook_context>{OURS.replace('<', '&lt;')}</hook_context>\n\n{said}"
            message |= {"type": "user", "content": [{"text": hooked}]}
        elif kind != "agent":
            given = {"file_path": f"{folder}/{said}", "content": rest[0]}
            call, output = {"name": "write_file", "args": given}, ""
            if kind == "run":
                call = {"name": "run_shell_command", "args": {"command": said}}
                output = f"Output: {rest[1]}" + f"\nExit Code: {rest[0]}" * bool(rest[0])
            result = [{"functionResponse": {"response": {"output": output}}}]
            message |= {
                "content": "",
                "toolCalls": [call | {"status": "success", "result": result}],
            }
        messages.append(message)
    return header, messages, home / f".gemini/tmp/shop/chats/session-{session}.jsonl"


def gemini(home, folder, session, story):
    header, messages, path = _gemini_parts(home, folder, session, story)
    twice = [row for one in messages for row in (one | {"content": "draft", "toolCalls": []}, one)]
    undone = [{"id": "u", "type": "user", "content": "No, use deno not node"}, {"$rewindTo": "u"}]
    return put(path, [header, *twice, {"$patch": {"removeIds": ["0"]}}, *undone])


def older_gemini(home, folder, session, story):
    header, messages, path = _gemini_parts(home, folder, session, story)
    path = put(path.with_suffix(".json"), [])
    path.write_text(json.dumps(header | {"messages": messages}, indent=2))
    return path


def _opencode_messages(folder, story):
    for kind, said, *rest in story:
        part = {"type": "text", "text": f'"{said}"' if kind == "user" else said}
        state = {"status": "completed"}
        if kind == "run":
            ran = {"input": {"command": said}, "output": rest[1], "metadata": {"exit": rest[0]}}
            part = {"type": "tool", "tool": "bash", "state": state | ran}
        elif kind == "edit":
            given = {"filePath": f"{folder}/{said}", "content": rest[0]}
            part = {"type": "tool", "tool": "write", "state": state | {"input": given}}
        synthetic = {"type": "text", "text": "No, use deno not node", "synthetic": True}
        role = "user" if kind == "user" else "assistant"
        yield {
            "info": {"role": role, "time": {"created": 1741082400000}},
            "parts": [part, synthetic],
        }


def opencode(home, folder, session, story, name="opencode"):
    path = home / f".local/share/{name}/{name}.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        for table in (
            "session (id, parent_id, directory, time_created, time_updated)",
            "message (id, session_id, time_created, data)",
            "part (id, message_id, session_id, time_updated, data)",
        ):
            database.execute(f"CREATE TABLE IF NOT EXISTS {table}")
        database.execute("INSERT INTO session VALUES (?, NULL, ?, 1, 1)", [session, folder])
        for number, message in enumerate(_opencode_messages(folder, story)):
            key = f"{session}{number}"
            row = key, session, number, json.dumps(message["info"])
            database.execute("INSERT INTO message VALUES (?, ?, ?, ?)", row)
            for nth, part in enumerate(message["parts"]):
                row = f"{key}.{nth}", key, session, json.dumps(part)
                database.execute("INSERT INTO part VALUES (?, ?, ?, 1, ?)", row)
    return path


def kilo(home, folder, session, story):
    return opencode(home, folder, session, story, "kilo")


def opencode_export(home, folder, session, story):
    messages = list(_opencode_messages(folder, story))
    export = {"info": {"id": session, "directory": folder}, "messages": messages}
    return put(home / "export.json", [export])


def copilot(home, folder, session, story):
    rows = [("session.start", {"sessionId": session, "context": {"cwd": folder}})]
    rows.append(("user.message", {"content": "No, use deno not node", "source": "skill-x"}))
    for kind, said, *rest in story:
        if kind in ("user", "agent"):
            name = "user.message" if kind == "user" else "assistant.message"
            rows.append((name, {"content": said, "transformedContent": OURS + said}))
            continue
        call = {"toolName": "create", "arguments": {"path": said, "file_text": rest[0]}}
        output = ""
        if kind == "run":
            call = {"toolName": "bash", "arguments": {"command": said}}
            output = f"{rest[1]}\n<exited with exit code {rest[0]}>"
        rows.append(("tool.execution_start", {"toolCallId": "c", **call}))
        done = {"toolCallId": "c", "success": True, "result": {"content": output}}
        rows.append(("tool.execution_complete", done))
    path = home / f".copilot/session-state/{session}/events.jsonl"
    return put(path, ({"type": kind, "data": data, "timestamp": WHEN} for kind, data in rows))


def cursor(home, folder, session, story):
    rows = []
    for kind, said, *rest in story:
        block = {"type": "text", "text": said}
        if kind == "user":
            block["text"] = f"{OURS}<user_query>\n{said}\n</user_query>"
        elif kind == "run":
            block = {"type": "tool_use", "name": "Shell", "input": {"command": said}}
        elif kind == "edit":
            given = {"path": f"{folder}/{said}", "contents": rest[0]}
            block = {"type": "tool_use", "name": "Write", "input": given}
        role = "user" if kind == "user" else "assistant"
        rows.append({"role": role, "message": {"content": [block]}})
    slug = re.sub(r"[\W_]+", "-", folder).strip("-")
    return put(home / f".cursor/projects/{slug}/agent-transcripts/{session}/{session}.jsonl", rows)


def aider(home, folder, session, story):
    forms = {
        "user": "#### {}  ",
        "agent": "{}",
        "run": "> Running {}",
        "edit": "> Applied edit to {}",
    }
    lines = ["# aider chat started at 2025-03-04 10:00:00", "> Aider v0.86", "#### /add deno.json"]
    lines += [forms[kind].format(said) for kind, said, *_ in story]
    path = home / folder / ".aider.chat.history.md"
    with path.open("a") as file:
        file.write("\n" + "\n\n".join(lines) + "\n")
    return path


def conversation(session, story):
    nodes, parent = {"root": {"message": None, "parent": None}}, "root"
    for number, (kind, said, *_) in enumerate(story):
        role = {"user": "user", "agent": "assistant"}.get(kind, "tool")
        content = {"content_type": "text", "parts": [said]}
        nodes[str(number)] = {
            "parent": parent,
            "message": {"author": {"role": role}, "content": content},
        }
        parent = str(number)
    abandoned = {"author": {"role": "user"}, "content": {"parts": ["No, use deno not node"]}}
    nodes["other"] = {"parent": "root", "message": abandoned}
    return {"id": session, "create_time": 1741082400.5, "mapping": nodes, "current_node": parent}


def chatgpt(home, folder, session, story):
    return put(home / "conversations.json", [[conversation(session, story)]])
