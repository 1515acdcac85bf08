"""Small programs that stand in for the clients, for tests that run a team in a real tmux."""

import json
import os
import subprocess
import sys

from tests.world import wait_until

# It records how it was started, fires its first hooks, and waits. Files in the home steer it.
PROGRAM = """#!{python} -IS
import json, os, subprocess, sys, time, uuid
home, name, client = os.environ["HOME"], os.environ["AISQUARE_NAME"], os.path.basename(sys.argv[0])
agent = {{"claude": "claude-code"}}.get(client, client)
words = sys.argv[1:]
session = words[1] if words[:1] == ["--resume"] else str(uuid.uuid4())
run = dict(client=client, words=words, cwd=os.getcwd(), pid=os.getpid(), session=session)

def hook(event, **more):
    given = dict(session_id=session, cwd=os.getcwd(), transcript_path=f"{{home}}/{{session}}.jsonl")
    env = os.environ | {{"CLAUDE_PID": str(os.getpid())}}
    command = ["aisquare", "hook", event, f"--agent={{agent}}"]
    data = json.dumps(given | more)
    return subprocess.run(command, input=data, env=env, text=True, capture_output=True).stdout

if os.path.exists(f"{{home}}/{{name}}.dialog"):
    print("Trust this folder?", flush=True)
    run["answer"] = input()
is_broken = os.path.exists(f"{{home}}/{{name}}.broken")
if not is_broken:
    run["briefing"] = hook("session-start", source="startup")
    if words[-2:-1] in (["--"], ["-i"]):
        hook("user-prompt-submit", prompt=words[-1])
    run["helper"] = subprocess.Popen(["sleep", "600"], start_new_session=True).pid
with open(f"{{home}}/{{name}}.runs", "a") as log:
    log.write(json.dumps(run | {{"env": dict(os.environ)}}) + "\\n")
if is_broken:
    sys.exit("No such model")
input()
"""
FOLDERS = {"claude-code": "~/.claude", "codex": "~/.codex", "gemini": "~/.gemini"}


def install(world, *connected):
    """Put the three stand-ins on the world's PATH, and connect those that are named."""
    folder = world.home / "stand-ins"
    folder.mkdir()
    for name in ("claude", "codex", "gemini"):
        (folder / name).write_text(PROGRAM.format(python=sys.executable))
        (folder / name).chmod(0o755)
    world.env["PATH"] = f"{folder}{os.pathsep}{world.env['PATH']}"
    for name in connected:
        world.run("agents", "connect", name, "--config-dir", FOLDERS[name])


def runs(world, name):
    log = world.home / f"{name}.runs"
    # The last line may be half written.
    return [json.loads(line) for line in log.read_text().split("\n")[:-1]] if log.exists() else []


def run_of(world, name, number=1):
    """Wait until the agent's client has been started so many times, and return that start."""
    return wait_until(lambda: runs(world, name)[number - 1 :], seconds=90)[0]


def tmux(world, *words):
    """Run tmux on the team's socket, as a person at its windows would."""
    command = [*world.json("team", "attach")["command"][:2], *words]
    return subprocess.run(command, env=world.env, capture_output=True, text=True, check=True).stdout


def screens(world):
    """What the team's windows show, for the report of a failure."""
    shown = []
    for socket in world.data.glob("run/*.tmux"):
        ask = ["tmux", "-S", socket]
        shape = "#{pane_id} #W dead=#{pane_dead} #{pane_dead_status} #{pane_dead_signal}"
        options = {"env": world.env, "capture_output": True, "text": True}
        for pane in subprocess.run([*ask, "lsp", "-aF", shape], **options).stdout.splitlines():
            screen = subprocess.run([*ask, "capturep", "-pt", pane.split()[0]], **options).stdout
            shown.append(f"--- {pane}\n{screen.strip()}")
    return "\n".join(shown)
