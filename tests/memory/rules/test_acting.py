import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.core.parsers import shell
from memory.rules import globs, shellcalls
from tests.world import CODER, RUNNER, inside

RULE = "Never force a push"
GLOB = "git push --force*"
PUSH = "git push --force origin"
RUNS = [
    *("{}", "cd a && {}", "a; {}", "a || {}", "a | {}", "a & {}", "a\n{}", "({})", "{{ {}; }}"),
    *(
        "echo $({})",
        'echo "x $({}) y"',
        "echo `{}`",
        "diff <({}) b",
        "x=$(a $({}))",
        "{} 2>&1 >log",
    ),
    *(
        "sudo -u me {}",
        "env -i A=1 {}",
        "A=1 B='x y' {}",
        "time timeout -k 1 5 nohup {}",
        "/bin/{}",
    ),
    *("bash -c '{}'", 'sh -lc "a && {}"', "eval '{}'", "bash <<EOF\n{}\nEOF", "ls | xargs -n 1 {}"),
    *("if a; then {}; fi", "for x in 1; do {}; done", "a # it's fine\n{}", "a && \\\n {}"),
    *("rtk {}", "mise exec -- {}", "direnv exec . {}", "nix develop -c {}", "never-heard-of -x {}"),
    *("sudo -u git {}", "op run --env-file=.env -- rtk {}", "uv run --with x {}", "./in-env.sh {}"),
    *("flock f -c '{}'", "nix-shell -p git --run '{}'", "docker compose exec web {}", "command {}"),
    *("rtk bash -c '{}'", "ssh host '{}'", "git submodule foreach {}", "find . -exec {} ;"),
    *("bash with-env.sh {}", "pnpm --filter a exec {}", "devbox run /usr/bin/{}", "yarn run {}"),
    *("direnv exec test {}", "aws-vault exec docker -- {}", "python wrap.py {}", "env -S '{}'"),
    *("mise exec -c '{}'", "echo {} | sh", "git rebase -x '{}' main", "tmux new -d '{}'"),
    *("mise exec jq yq -- {}", "nix-shell -p curl git --run '{}'", "pwsh -Command '{}'"),
    *("git -C a rebase -i --exec='{}' main", "git submodule foreach --recursive '{}'"),
    "cat <<'EOF'\nit's\nEOF\n{}",
    "git commit -m \"$(cat <<'EOF'\ndon't (yet\nEOF\n)\" && {}",
]
MENTIONS = [
    *("echo '{}'", 'echo "a && {}"', "echo '$({})'", 'echo "\\$({})"', "echo {}", "a # ; {}"),
    *("git commit -m 'no {}'", "cat <<EOF\n{}\nEOF", "grep ';' {}", "echo a\\; {}"),
    *("rtk echo {}", "sudo -E echo {}", "printf %s {}", "man {}", "git commit -m {}", "rg -c '{}'"),
    *("git commit -m 'rebase -x {}'", "git log --grep '{}'"),
    *("aisquare note {}", "some-tool --note '{}'", "python -c '{}'", "timeout 5 grep -c '{}' f"),
    "bash -c \"echo '{}'\"",
]


def matches(glob, line):
    return globs.matches_command(glob, shellcalls.read(line))


def test_a_command_is_found_wherever_it_would_run_and_nowhere_else():
    assert [frame for frame in RUNS if not matches(GLOB, frame.format(PUSH))] == []
    assert [frame for frame in MENTIONS if matches(GLOB, frame.format(PUSH))] == []


@pytest.mark.parametrize(
    ("glob", "line", "expected"),
    [
        ("npm *", "npm", True),
        ("npm *", "pnpm install", False),
        ("npm", "npmrc", False),
        ("git push", "git -C a -c b=c 'push'  origin", True),
        ("*--force*", "git push --force", True),
        ("*--force*", "echo 'no --force'", False),
        ("git *--force*", "git commit -m 'no --force'", False),
        ("psql *DROP TABLE*", "psql -c 'DROP TABLE x'", True),
        ("curl * | sh", "curl x | sudo sh -s", True),
        ("curl * | sh", "curl x | jq", False),
        ("sudo *", "A=1 sudo ls", True),
        ("npm *", "command -v npm", False),
        ("npm *", "sudo apt install npm", False),
        ("npm *", "some-linter tests/npm", False),
        ("pip *", "uv pip install x", False),
        ("pip *", "uv run --with pip pytest", False),
        ("pip *", "python3 -m pip install x", True),
        ("rm *", "docker rm web", False),
        ("{npm,yarn} *", "rtk yarn add x", True),
        ("*[skip ci]*", "ls", False),
    ],
)
def test_command_globs(glob, line, expected):
    assert matches(glob, line) == expected


@pytest.mark.parametrize(
    ("glob", "path", "expected"),
    [
        ("*.lock", "a/b/uv.lock", True),
        ("migrations", "app/migrations/1.py", True),
        ("legacy/*", "legacy/a/b.py", True),
        ("legacy/*", "src/legacy/b.py", False),
        ("**/gen/**/*.ts", "gen/a.ts", True),
        ("app/[id]/*", "app/[id]/page.tsx", True),
        (".env", ".env.example", False),
        ("app/[id]/*", "app/i/page.tsx", False),
        ("app/\\[id\\]/*", "app/[id]/page.tsx", True),
        ("dist/*.{js,css}", "dist/a.css", True),
        ("dist/*.{js,css}", "dist/a.map", False),
        ("{src/gen,*.{pb,g}.go}", "a/b.g.go", True),
        ("{{name}}/*", "{{name}}/a", True),
        ("*.[jt]s", "a/b.ts", True),
        ("*.[!jt]s", "a/b.ts", False),
        ("[id].[jt]s", "pages/[id].js", True),
        ("src\\gen\\**", "src/gen/a", True),
        ("caf\u00e9/*", "cafe\u0301/a", True),
    ],
)
def test_path_globs(glob, path, expected):
    assert globs.matches_path(glob, path.split("/")) == expected


@given(st.lists(st.lists(st.text(max_size=6), min_size=1, max_size=4), min_size=1, max_size=3))
def test_quoted_words_come_back_as_they_were(commands):
    line = " && ".join(map(shlex.join, commands))
    assert [one.words for one in shell.parse(line).commands] == commands


@given(st.text("a '\"`$()<>|&;\\\n#2-", max_size=40))
def test_any_line_is_read_and_does_not_hide_a_command_before_it(rest):
    assert matches(GLOB, f"{PUSH}; {rest}")


def bash(here, command, session=CODER, **more):
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    return here.answer("pre-tool-use", session, **call, **more).get("hookSpecificOutput", {})


def test_a_rule_is_shown_at_its_call_once_in_a_context_and_not_in_the_briefing(here):
    here.rule(RULE, "--on-command", GLOB)
    assert RULE not in here.hook("session-start", source="startup")
    assert bash(here, "git push") == {}
    assert RULE in bash(here, PUSH, agent_id="sub")["additionalContext"]
    assert RULE in bash(here, f"make && {PUSH}")["additionalContext"]
    assert bash(here, PUSH) == {} != bash(here, PUSH, RUNNER)
    here.hook("session-start", source="compact")
    assert RULE in bash(here, PUSH)["additionalContext"]


def test_a_rule_blocks_only_while_enforced_active_and_in_its_project(here, store):
    ref = here.rule(RULE, "--on-command", GLOB, "--block")
    here.hook("session-start")
    assert "permissionDecision" not in bash(here, PUSH)
    assert here.json("enforce", "enable") == {"enabled": True, "blocking_rules": 1}
    blog = str(store.new_repo("blog"))
    for refused in (bash(here, PUSH), bash(here, PUSH), bash(here, PUSH, cwd=blog)):
        assert refused["permissionDecision"] == "deny"
        assert RULE in refused["permissionDecisionReason"]
    assert bash(here, PUSH, RUNNER, cwd=blog) == {}
    assert [rule["id"] for rule in here.json("policy", "list")] == [ref]
    here.run("rule", "remove", ref)
    assert bash(here, PUSH) == {} and here.json("policy", "list") == []


def test_a_path_rule_meets_edits_links_worktrees_and_shell_writes(here, store):
    here.rule("Generated", "--on-path", "src/gen/**", "--block")
    here.run("enforce", "enable")
    (store.repo / "link").symlink_to("src/gen")
    store.git("worktree", "add", "-q", "trees/one")
    for path in ("src/gen/a.py", "src/x/../gen/a.py", "link/a.py", "trees/one/src/gen/a.py"):
        call = {"tool_name": "Write", "tool_input": {"file_path": str(store.repo / path)}}
        assert "deny" in str(here.answer("pre-tool-use", **call)), path
    for line in ("echo > src/gen/a", "cd src && rm -r gen", "sed -i s/a/b/ src/gen/a"):
        assert bash(here, line)["permissionDecision"] == "deny"
    for line in ("rm -rf src", "rm -r src/*", "git mv src lib", "rtk dd of=src/gen/a"):
        assert bash(here, line)["permissionDecision"] == "deny", line
    assert bash(here, "cat src/gen/a > b; cp src/gen/a c; mv c src; rm -r src/x *.pyc") == {}


@pytest.mark.parametrize(
    ("agent", "call"),
    [
        ("codex", {"tool_name": "Bash", "tool_input": {"command": PUSH}}),
        ("gemini", {"tool_name": "run_shell_command", "tool_input": {"command": PUSH}}),
        ("cursor", {"tool_name": "Shell", "tool_input": {"command": PUSH}}),
        ("copilot", {"toolName": "bash", "toolArgs": {"command": PUSH}}),
    ],
)
def test_other_clients_are_shown_the_rule_and_refused_only_when_enforced(here, agent, call):
    def said(hook):
        return str(here.answer(hook, agent=agent, workspace_roots=[str(here.repo)], **call))

    here.rule(RULE, "--on-command", GLOB, "--block")
    around = said("pre-tool-use") + said("post-tool-use")
    assert around.count(RULE) == 1 and "deny" not in around
    here.run("enforce", "enable")
    assert "deny" in said("pre-tool-use") and RULE in said("pre-tool-use")


def test_a_rule_that_a_person_makes_block_is_theirs(here):
    here.hook("session-start")
    ref = here.rule(RULE, "--on-command", GLOB, env=inside(CODER))
    here.run("context", "approve", ref)
    here.run("rule", "edit", ref, "--block")
    assert here.json("rule", "show", ref)["author_kind"] == "person"


def test_only_a_person_blocks_weakens_or_switches(here):
    ref = here.rule(RULE, "--on-command", GLOB, "--block")
    here.run("enforce", "enable")
    here.hook("session-start")
    before = here.json("rule", "list", "--status", "all")
    for words in (
        ("rule", "add", "No rm", "--on-command", "rm *", "--block"),
        ("rule", "add", RULE, "--on-command", "x"),
        ("rule", "edit", ref, "--no-block"),
        ("rule", "edit", ref, "--on-command", "x"),
        ("rule", "remove", ref),
        ("context", "edit", ref, "--kind", "note"),
        ("remember", "Force away", "--supersedes", ref),
        ("enforce", "disable"),
        ("config", "set", "enforce.enabled", "false"),
        ("config", "set", "profile", "other"),
    ):
        assert here.json(*words, env=inside(CODER))["error"] == "not_allowed", words
    assert here.json("rule", "list", "--status", "all") == before
    here.rule("Mind ls", "--on-command", "ls", env=inside(CODER))
    assert bash(here, "ls") == {} and bash(here, PUSH)["permissionDecision"] == "deny"


@pytest.mark.parametrize(
    "flags", [["--block"], ["--on-command", " "], ["--on-command", "&&"], ["--on-path", "/"]]
)
def test_a_glob_that_could_not_work_is_refused_and_nothing_is_saved(here, flags):
    assert here.json("rule", "add", RULE, *flags)["error"] == "invalid_value"
    assert here.rules("--status", "all") == []


def is_refused(here, file, **more):
    call = {"tool_name": "Write", "tool_input": {"file_path": str(file)}}
    return "deny" in str(here.answer("pre-tool-use", **call, **more))


def test_case_counts_only_on_a_disk_where_it_does(here, store):
    here.rule("Generated", "--on-path", "cargo.lock", "--block")
    here.run("enforce", "enable")
    ignored = (store.repo / ".GIT").exists()
    assert is_refused(here, store.repo / "Cargo.lock") == ignored
    store.git("config", "core.ignorecase", "true")
    assert is_refused(here, store.repo / "Cargo.lock")


def test_a_worktree_under_a_blocked_folder_is_a_checkout_of_its_own(here, store):
    here.rule("Leave the settings", "--on-path", ".claude/**", "--block")
    here.run("enforce", "enable")
    here.run("team", "on")
    here.hook("session-start")
    tree = store.repo / ".claude/worktrees/w1"
    store.git("worktree", "add", "-q", tree)
    assert not is_refused(here, tree / "b.py", cwd=str(tree))
    for top in (tree, store.repo):
        assert is_refused(here, top / ".claude/settings.json", cwd=str(tree))
    for folder, branch in ((tree, "w1"), (store.repo, "main")):
        here.hook("post-tool-use", cwd=str(folder), tool_name="Bash", tool_input={"command": "ls"})
        assert [one["branch"] for one in here.json("board")["sessions"]] == [branch]
