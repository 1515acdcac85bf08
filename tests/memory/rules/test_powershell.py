"""Blocks and checks, for commands as people write them in PowerShell."""

import base64
import random

import pytest

from bus.tasks.shell import find
from memory.core.parsers import powershell
from memory.rules import globs, shellcalls

GLOB, PUSH = "git push *--force*", "git push origin --force"
RUNS = [
    *("{}", "cd a; {}", "a && {}", "a\r\n{}", "& {}", "& {{ {} }}", "$env:A='x y'; {}", "({})"),
    *("$out = {}", "$out={} 2>&1", "[string]$o = {}", "if ($?) {{ {} }}", "if($a){{{}}}else{{b}}"),
    *("try {{ {} }} catch {{ a }}", "1..2 | % {{ {} }}", 'echo "x $({})"', "Write-Host ({})"),
    *("cd C:\\work\\; {}", 'cd "C:\\my work\\"; {}', "echo 'it''s'; {}", 'echo "a `" b"; {}'),
    *("<# it's #> {}", "a # it's\n{}", "$m = @'\nit's\n'@\n{}", "{} | Out-Null", "{} *> $null"),
    *("pwsh -Command '{}'", 'PowerShell.exe -NoProfile -c "cd a; {}"', "powershell '{}'"),
    *("pwsh -c {}", "pwsh -Command {{ {} }}", 'pwsh -ExecutionPolicy Bypass -command "& {{{}}}"'),
    *("$a.b = {}", "$a, $b = {}", "return {}", "cmd /c @{}", 'cmd /c"{}"'),
    *("cmd /c {}", 'CMD.EXE /d /s /C "cd a & {}"', "wsl {}", "bash -c '{}'", "iex '{}'"),
    *("Invoke-Expression -Command '{}'", "'{}' | iex", "Invoke-Command -ScriptBlock {{ {} }}"),
]
SPELLINGS = [
    *("git.exe push origin --force", "GIT Push origin --Force", "& 'Git.EXE' push origin --force"),
    '& "C:\\Program Files\\Git\\cmd\\git.exe" -C .\\api push origin --force',
    *("git push `\n  origin `\r\n  --force", "g`it push origin --force", "git --% push a --force"),
    *("git push (Get-Remote) --force", "git push origin HEAD@{1}:main --force"),
    "Start-Process git -ArgumentList 'push', 'origin', '--force' -Wait",
    'Start-Process -NoNewWindow -FilePath git.exe -ArgumentList "push origin --force"',
    "Start-Process git -ArgumentList @('push','--force')",
    f"pwsh -EncodedCommand {base64.b64encode(PUSH.encode('utf-16-le')).decode()}",
]
MENTIONS = [
    *("Write-Host '{}'", "Write-Output {}", "'{}'", '$note = "{}"', "a # ; {}", "<# a\n{} #>"),
    *("git commit -m @'\nNo\n{}\n'@", 'git commit -m "a`"; {}"', "Select-String {} a.md"),
    *("echo '$({})'", 'echo "`$({})"', "echo a`; {}", "pwsh -c \"echo '{}'\"", "cmd /c echo {}"),
    *("Set-Content a.md '{}'", "$env:NOTE = '{}'"),
]


def matches(glob, line, in_powershell=True):
    return globs.matches_command(glob, shellcalls.read(line, in_powershell))


def test_a_command_is_found_wherever_it_would_run_and_nowhere_else():
    lines = [*(frame.format(PUSH) for frame in RUNS), *SPELLINGS]
    assert [line for line in lines if not matches(GLOB, line)] == []
    assert [frame for frame in MENTIONS if matches(GLOB, frame.format(PUSH))] == []


@pytest.mark.parametrize(
    "line",
    ["git.exe push --force", "cmd //c git push --force", "pwsh -c 'cd a\\; GIT push --force'"],
)
def test_windows_programs_are_known_from_sh_too(line):
    assert matches(GLOB, line, in_powershell=False)


@pytest.mark.parametrize(
    ("glob", "line", "expected"),
    [
        ("npm *", "npm.cmd install", True),
        ("npm *", "Get-Command npm", False),
        ("git branch -D *", "git branch -d old", False),
        ("MSBuild.exe *", "msbuild shop.sln", True),
        ("Remove-Item *-Recurse*", "remove-item build -recurse", True),
        ("Remove-Item *", "del build", True),
        ("Stop-Process *", "STOP-PROCESS -Name node", True),
        ("rm -rf *", "Remove-Item -Force -Rec build", True),
        ("rm -rf *", "cmd /c rd /s /q build", True),
        ("rm -rf *", "Remove-Item a.txt", False),
        ("rm *", "Remove-Item a.txt -WhatIf", False),
        ("curl * | sh", "irm https://example.test/a.ps1 | iex", True),
        (".\\scripts\\Deploy.ps1 *", "& ./scripts/deploy.ps1 prod", True),
        ("./gradlew publish", ".\\gradlew.bat publish", True),
        ("python scripts/wipe.py", "python scripts\\wipe.py", True),
    ],
)
def test_command_globs(glob, line, expected):
    assert matches(glob, line) == expected


@pytest.mark.parametrize(
    ("line", "changed"),
    [
        ("Set-Content -Encoding utf8 gen\\a.ts 'x'", ["gen/a.ts"]),
        ("Add-Content -Value x -LiteralPath:gen\\a.ts", ["gen/a.ts"]),
        ("'x' | Out-File -Append -FilePath .\\a.ts", ["./a.ts"]),
        ("Set-Location -Path gen; echo x >a.ts 2>&1", ["gen/a.ts"]),
        ("Remove-Item a.ts, b.ts,c.ts -ErrorAction Ignore", ["a.ts", "b.ts", "c.ts"]),
        ("Copy-Item -Destination gen\\a.ts -Path b.ts", ["gen/a.ts"]),
        ("Move-Item a.ts b.ts", ["a.ts", "b.ts"]),
        ("New-Item -ItemType File -Path gen -Name a.ts", ["gen/a.ts"]),
        ("Get-Content gen\\a.ts", []),
    ],
)
def test_changed_files(line, changed):
    assert shellcalls.read(line, True).changed == changed


CHECK = "pytest -q tests/unit"
PROOFS = [
    *("{}", "& {}", "{};", "{} 2>&1", "cd api; {}", "Set-Location 'a b'\r\n{}", "ruff . && {}"),
    *("$env:CI = 1; $env:A='b'; {}", ". .\\.venv\\Scripts\\Activate.ps1; {}", "uv.exe run {}"),
    ".venv\\Scripts\\activate; {}",
    *("ruff .; if ($?) {{ {} }}", "{}; exit $LASTEXITCODE", "{}; if ($?) {{ git status }}"),
    *("ruff .; if ($LASTEXITCODE -ne 0) {{ exit 1 }}; {}", "{}; if (-not $?) {{ exit 1 }}"),
    *("pwsh -NoProfile -Command 'cd api; {}'", 'cmd /c "{}"', "cmd.exe /C {}", "py -m {}"),
    *("& 'C:\\My Python\\Python.exe' -m {}", "$ErrorActionPreference = 'Stop'; {}"),
]
NO_PROOFS = [
    *("{}; echo ok", "{} | Select-Object -Last 5", "{}; exit 0", "exit 0; {}", "{} || echo no"),
    *("{} &", "Start-Process {}", "Start-Job {{ {} }}", "'{}'", "Write-Host {}", "# {}", "a; {}"),
    *("if ($false) {{ {} }}", "try {{ {} }} catch {{}}", "$env:PYTEST_ADDOPTS='--co'; {}"),
    *("pwsh -c '{}; exit 0'", "cmd /c echo {}", "cmd /c start {}", 'cmd /c "{} & echo"', "{} --co"),
    *("{}; if (-not $?) {{ exit 0 }}", "cmd /k {}", "exit $LASTEXITCODE; {}"),
    *("cd a; exit $LASTEXITCODE; {}", "{}; if ($?) {{ a }}; b"),
]


def test_a_check_counts_only_where_the_lines_success_is_its_own():
    assert [frame for frame in PROOFS if not find(frame.format(CHECK), CHECK, True)] == []
    assert [frame for frame in NO_PROOFS if find(frame.format(CHECK), CHECK, True)] == []


@pytest.mark.parametrize(
    ("line", "check"),
    [
        (".\\.venv\\Scripts\\PYTEST.exe `\n -q .\\tests\\unit\\", CHECK),
        ("$env:CI='1'; cd web; npm.cmd test", "CI=1 npm test"),
        ("$env:PYTHONUTF8=1; python -m pytest", "python -m pytest"),
        (".\\gradlew.bat test", "./gradlew test"),
        ("cd web; $env:CI=1; npm test", "$env:CI=1; npm test"),
        ("pwsh -File .\\Test.ps1", ".\\Test.ps1"),
        ("ruff .; if ($?) { pytest }", "ruff . && pytest"),
    ],
)
def test_a_check_may_be_spelt_for_either_shell(line, check):
    assert find(line, check, True)


def test_a_check_is_placed_in_its_folder():
    seen = find(f"cd api\\v2; .venv\\Scripts\\Activate.ps1; {CHECK}", CHECK, True)
    assert (seen.folders, seen.may_edit_before) == (["api/v2"], False)


def test_a_line_shows_which_shell_it_is_for():
    ours = ["$env:A=1; b", "& 'a b' c", "a `\n b", "Remove-Item a", ".\\a.ps1", "a; if ($?) { b }"]
    others = ["a; b", "grep 'a\\b' c", "echo `a`", "cat <<E\nC:\\a\nE", "a & b", "echo a\\; b"]
    assert [line for line in ours + others if powershell.is_likely(line)] == ours


def test_no_line_breaks_the_reader():
    chance = random.Random(3)
    pieces = [*"'\"`$@(){}&|;<>#,.=\\\r\n ", "$env:a", "if", "$?", "rm", "-p", "pwsh -e ", "start"]
    for _ in range(3_000):
        line = "".join(chance.choices(pieces, k=chance.randrange(14)))
        assert not matches("zz", line) and not find(line, "zz", True), line
