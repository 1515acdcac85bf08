"""One text put in by every way in, and the commands that read it out again."""

import json

from tests.world import CODER, OTHER_CODER, PLANNER, inside

WORD = "zebra"


def plant(world, said):
    """`said` holds WORD. Gives the command lines that read what was saved."""
    line = " ".join(said.split("\n"))
    world.start_team()
    return [
        *_memory(world, said, line),
        *_bus(world, said, line),
        *_knowledge(world, said, line),
        *_outside(world, said, line),
        *_sessions(world, said),
    ]


def _memory(world, said, line):
    entry = world.remember(f"A {said}", "--title", line, "--why", said, "--pin")
    world.run("context", "edit", entry, "--text", f"B {said}")
    world.run("remember", f"C {said}", "--action", "fixed", "--why", said, env=inside(PLANNER))
    world.run("remember", f"D {said}", "--kind", "history", env=inside(CODER))
    rule = world.json("rule", "add", f"Use npm for {said}")["id"]
    world.run("rule", "add", f"Never use npm for {said}")
    world.run("rule", "add", f"Mind {said}", "--on-command", "make *")
    world.run("rule", "feedback", rule, "--harmful", "--reason", said, env=inside(CODER))
    world.run("outcome", "success", rule, "--summary", said, env=inside(PLANNER))
    return [
        *(("context", verb) for verb in ("list", "review", "summary", "preview")),
        *(("context", verb, entry) for verb in ("show", "history")),
        *(("rule", verb) for verb in ("list", "conflicts")),
        *((*command, WORD) for command in (["context", "search"], ["recall"], ["advise"])),
        ("context", "list", "--kind", "activity"),
        ("rule", "show", rule),
        ("policy", "list"),
    ]


def _bus(world, said, line):
    task = world.json("task", "add", line, "--detail", said, env=inside(PLANNER))["id"]
    for verb, *words in (["claim"], ["review", "--note", said], ["reopen", "--reason", said]):
        world.run("task", verb, task, *words, env=inside(OTHER_CODER))
    world.run("team", "focus", line, env=inside(PLANNER))
    world.run("note", f"E {said}", "--kind", "decision", env=inside(PLANNER))
    world.run("note", f"F {said}", "--to", "coder", env=inside(PLANNER))
    world.hook("notification", PLANNER, message=said, notification_type="permission_prompt")
    world.run("team", "distill")
    return [
        *(("task", "show", task), ("task", "list"), ("task", "next")),
        *(("team", "log"), ("team", "status"), ("board",)),
    ]


def _knowledge(world, said, line):
    body = f"{said}\n\n# {line}\n\n| Key | Value |\n|---|---|\n| one | {line} |\n\nSee [[Other]]."
    world.run("wiki", "new", "Stripes", "--body", body, "--prop", f"motto={line}")
    world.run("wiki", "new", "Other", "--body", f"{said}\n\n[[Stripes]]")
    world.run("wiki", "ingest", _file(world, "source.md", said), "--title", "Call", "--uri", line)
    manifest = f"---\nname: {WORD}\ndescription: {json.dumps(said)}\n---\n{said}\n"
    _file(world, f"{WORD}/references/more.md", said)
    world.run("skill", "add", _file(world, f"{WORD}/SKILL.md", manifest).parent)
    return [
        *(("wiki", verb) for verb in ("list", "index")),
        *(("wiki", verb, "Stripes") for verb in ("show", "get")),
        *(("wiki", "show", "Stripes", "--peek"), ("wiki", "show", "Call")),
        *(("wiki", "search", WORD), ("wiki", "query", "motto")),
        ("wiki", "table", "get", "Stripes", "--row", "one", "--col", "Value"),
        *(("skill", "list"), ("skill", "show", WORD)),
        ("skill", "show", WORD, "--file", "references/more.md"),
    ]


def _outside(world, said, line):
    (world.repo / "docs").mkdir()
    (world.repo / "docs/guide.md").write_text(f"# {line}\n\nG {said}\n")
    (world.repo / "AGENTS.md").write_text(f"# Notes\n\nH {said}\n")
    (world.repo / "herd.py").write_text(f'def {WORD}(name="""{line}"""):\n    """{said}"""\n')
    world.git("add", ".")
    world.git("commit", "-qm", f"I {said}")
    world.run("connectors", "add", "markdown", "docs")
    world.run("connectors", "add", "git")
    world.run("import", "AGENTS.md")
    world.run("context", "import", _file(world, "in.json", json.dumps([{"text": f"J {said}"}])))
    world.run("project", "onboard")
    return [
        *(("context", "list", "--tag", tag) for tag in ("docs", "commit")),
        *(("snapshot", "map"), ("snapshot", "find", WORD), ("snapshot", "show", "herd.py")),
    ]


def _sessions(world, said):
    world.prompt(PLANNER, f"K {said}")
    world.edit_file(PLANNER, "herd.py")
    world.hook("stop", PLANNER, last_assistant_message=f"L {said}")
    common = {"sessionId": "past", "cwd": str(world.repo), "timestamp": "2026-01-02T03:04:05Z"}
    rows = (
        {"type": voice, "uuid": voice, "message": {"role": voice, "content": content}, **common}
        for voice, content in (
            ("user", f"M {said}"),
            ("assistant", [{"type": "text", "text": f"N {said}"}]),
        )
    )
    path = _file(world, "past.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    world.run("learn", "ingest", path)
    return [
        *(("log",), ("learn", "sample"), ("learn", "read", "past")),
        *(("recall", "--transcripts", WORD), ("context", "list", "--kind", "diary")),
    ]


def _file(world, name, content):
    path = world.home / "files" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)
    return path
