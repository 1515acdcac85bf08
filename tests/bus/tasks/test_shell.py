import pytest
from hypothesis import given
from hypothesis import strategies as st

from bus.tasks.shell import find

CHECK = 'pytest -k "log in"'


@pytest.mark.parametrize(
    "line",
    [
        *(CHECK, " pytest  -k 'log in' 2>&1\n", f"cd api && {CHECK} && echo ok", f"ls &&\n{CHECK}"),
        *(f"{head}{CHECK}" for head in ("timeout 60 ", "rtk ", "mise exec -- ", "CI=1 uv run ")),
        *(f"{head}{CHECK}" for head in ("python -m ", ".venv/bin/", "nix develop -c ")),
        *(f"{head}{CHECK}" for head in ("direnv exec . ", "nice -n 5 timeout -k 1 5m ", "time ")),
        *(f"{head}{CHECK}" for head in ("mise x node@20 -- ", "python3.12 -m ", "dotenv -e f -- ")),
        *(f"{head}{CHECK}" for head in ("docker compose exec web ", "never-heard-of run ")),
        f"timeout 9 bash -c 'cd api && {CHECK}'",
    ],
)
def test_these_prove_the_check(line):
    assert find(line, CHECK)


@pytest.mark.parametrize(
    "line",
    [
        *(f"{CHECK}{tail}" for tail in (" | tail", "; true", " || true", " &", "\ntrue", " --co")),
        *(f"{head}{CHECK}" for head in ("echo ", "! ", "true || ", "true # && ", "'")),
        *(f"{head}{CHECK}" for head in ("rtk echo ", "true ", ": ", "which ", "pip install ")),
        *(f"{head}{CHECK}" for head in ("tmux new ", "ssh ci ", "docker run -d x ", "./")),
        *(f"{head}{CHECK}" for head in ("PYTEST_ADDOPTS=--co ", "sh -c true ", "command -v ")),
        *(f"bash -c '{CHECK}; true'", f"echo sh -c '{CHECK}'", f"timeout 9 {CHECK} | tail"),
        *(f"{head}{CHECK}" for head in ("exit 0 ", "env -i true ", "xargs ")),
        *(f"{head}{CHECK}" for head in ("cowsay ", "timeout 9 cowsay ", "uv run notify-send ")),
        *(f"{head}{CHECK}" for head in ("./later.sh ", "python log.py ", "kubectl exec pod -- ")),
        f"figlet bash -c '{CHECK}'",
        "pytest",
        "",
    ],
)
def test_these_do_not(line):
    assert not find(line, CHECK)


@given(st.text("ab &|;'\"\\\n#", min_size=1).filter(str.strip), st.text("ab &|;'\"\\\n#"))
def test_any_check_proves_itself_and_nothing_crashes(check, line):
    assert find(check, check)
    assert not find(f"{line}; true", "z")
