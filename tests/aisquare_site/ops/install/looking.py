def files_in(world):
    """Everything in the user's home but our own home."""
    paths = (path for path in world.home.rglob("*") if not path.is_relative_to(world.data))
    return {path: path.read_bytes() for path in paths if path.is_file()}


def details(answer, status):
    return [step["detail"] for step in answer["steps"] if step["status"] == status]


def connect_everywhere(world):
    """Beside settings of the user's own, in every kind of place."""
    for folder in (".claude", ".codex", ".gemini", ".cursor", ".config/opencode"):
        (world.home / folder).mkdir(parents=True)
    own = b'\xef\xbb\xbf{\r\n\t"permissions": {"allow": ["Bash(aisquare task:*)"]}\r\n}'
    (world.home / ".claude/settings.json").write_bytes(own)
    (world.home / ".codex/config.toml").write_text('model = "mine"  # keep\n')
    other = world.new_repo("api")
    (other / ".git/hooks/post-commit").write_text("#!/usr/bin/python3\nprint(1)\n")
    before = files_in(world)
    world.run("agents", "connect", "--all", "--allow", "--mcp")
    world.run("agents", "connect", "claude-code", "--config-dir", world.home / "work")
    for words in (["git"], ["claude-code", "--project", "--mcp"], ["aider", "--project"]):
        world.run("agents", "connect", *words, cwd=other)
    world.run("completion", "fish", "--install")
    return before
