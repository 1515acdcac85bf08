"""Finds the commands that another command runs, as `sudo rm` runs `rm`.

Any program may be a wrapper, such as `sudo`, `rtk` or `mise exec --`, so none is listed. The lists
here hold the exceptions: programs whose arguments are known to be something else.
"""

import base64
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

# No real chain of wrappers has this many words, options and assignments aside.
MAX_STARTS = 40
SHELLS = frozenset(["sh", "bash", "zsh", "dash", "ksh", "fish", "su"])
WINDOWS_SHELLS = frozenset(["pwsh", "powershell", "cmd"])
ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")
_SCRIPT_OPTION = re.compile(r"-[a-z]{0,8}c[a-z]{0,8}|--command|--run|-S")
# PowerShell takes any beginning of an option's name, and Git Bash needs cmd.exe's slash doubled.
_WINDOWS_OPTION = re.compile(r"(?i)[-/]c(?:om\w*)?|//[ck]|/k|(?P<encoded>-e(?:c|n\w*)?)")
_EXTENSION = re.compile(r"(?i)(?<=\w)\.(?:exe|cmd|bat|ps1)\Z")
# These programs pass their last argument to a shell.
_TAKE_A_LINE = frozenset(
    ["ssh", "watch", "watchexec", "tmux", "hyperfine", "concurrently", "parallel", "nix-shell"]
)

# Wherever one of these stands, it is the program and not an option's value.
_UNMISTAKABLE = frozenset(["echo", "printf", "grep", "egrep", "fgrep", "rg", "ag", "true", "false"])
# Behind a wrapper, these are as likely to name a folder, a profile or a container.
_PLAIN_WORDS = frozenset(["test", "code", "info", "file", "open", "help", "history", "type"])
_RUN_NOTHING = _UNMISTAKABLE | frozenset(
    """: [ [[ test exit return cd pushd export unset alias read for case which whereis type hash man
    help info tldr history ls tree cat bat less more head tail wc sort uniq cut tr diff stat file du
    sed awk jq yq tee touch mkdir rmdir rm mv cp ln chmod chown tar zip unzip rsync scp curl wget
    kill pkill pgrep killall ps open code vi vim nvim nano make pytest ruff mypy eslint prettier
    psql mysql sqlite3 apt apt-get apt-cache dpkg dnf yum apk pacman pip pip3 systemctl journalctl
    yes logger sleep basename dirname realpath aisquare asq""".split()  # noqa: SIM905
)
# These have verbs of their own: `docker rm` is not `rm`, and `uv pip` is not `pip`.
_HAVE_VERBS = frozenset(
    """git gh glab jj hg svn docker podman docker-compose kubectl helm terraform aws gcloud az
    gsutil npm pnpm yarn bun deno uv poetry pipenv pipx pdm conda mamba micromamba cargo rustup go
    gem bundle composer dotnet brew mise asdf nvm pyenv find fd command python python3
    """.split()  # noqa: SIM905
)
_RUN_VERBS = frozenset(
    """run exec x dlx foreach with -- -m -x -X -exec -execdir -ok -okdir --exec
    """.split()  # noqa: SIM905
)
# In `uv run --with pip pytest`, nothing runs pip.
_NAME_OPTIONS = frozenset(["--with", "--package", "--python", "--group", "--extra", "--name"])


def starts(words: Sequence[str]) -> Iterator[int]:
    """Yield the index of each word that may be a program that runs, in order."""
    found, awaited = 0, frozenset[str]()
    for at, word in enumerate(words):
        before = words[at - 1] if at else ""
        if awaited:
            awaited = frozenset() if word in awaited else awaited
            continue
        if word.startswith("-") or ASSIGNMENT.match(word) or before in _NAME_OPTIONS:
            continue
        program = program_of(word, is_first=not found)
        if found and len(program.split()) != 1:
            continue
        yield at
        found += 1
        is_sure = found == 1 or _is_program(program, before, words[at + 1 : at + MAX_STARTS])
        following = words[at + 1] if at + 1 < len(words) else ""
        if found == MAX_STARTS or (is_sure and _runs_no_word(program, following)):
            return
        if is_sure or (before in ("-c", "--command") and program in _HAVE_VERBS):
            awaited = _awaited(program, words[at + 1 : at + MAX_STARTS])


def program_of(word: str, *, is_first: bool = False) -> str:
    """Return a program's name without its folder, and without an extension that Windows adds.

    After the first word, a path such as `tests/npm` is more likely an argument, and is kept whole.
    """
    if (stem := without_extension(word)) != word:
        return stem.replace("\\", "/").rpartition("/")[2].lower()
    folder, _, name = word.rpartition("/")
    is_program = is_first or folder.endswith(("bin", "Scripts")) or folder == "."
    return name if name and is_program else word


def without_extension(word: str) -> str:
    return _EXTENSION.sub("", word) if word[-4:-3] == "." else word


def script_of(words: Sequence[str]) -> str | None:
    """Return the script that a command passes to a shell, as in `sh -c TEXT`, or None."""
    program = program_of(words[0], is_first=True)
    if program == "eval":
        return " ".join(words[1:])
    if program in WINDOWS_SHELLS:
        return _script_of_windows_shell(words)
    if program in _TAKE_A_LINE and " " in words[-1]:
        return words[-1]
    if program == "git":
        return _script_of_git(words[1:MAX_STARTS])
    if program in _RUN_NOTHING or (program in _HAVE_VERBS and words[1:2] not in (["exec"], ["x"])):
        return None
    for at, word in enumerate(words[:MAX_STARTS]):
        if at and program_of(word) in _RUN_NOTHING | _HAVE_VERBS and program not in SHELLS:
            if not words[at - 1].startswith("-") or word in _UNMISTAKABLE or "python" in word:
                return None
        elif program_of(word) in WINDOWS_SHELLS:
            return None
        elif _SCRIPT_OPTION.fullmatch(word):
            script = next((text for text in words[at + 1 :] if not text.startswith("-")), "")
            return script if program in SHELLS or " " in script else None
    return None


def _script_of_windows_shell(words: Sequence[str]) -> str | None:
    """Return what follows `-Command` or `/c`, which is all the rest of the line."""
    for at, word in enumerate(words[:MAX_STARTS], 1):
        if option := _WINDOWS_OPTION.fullmatch(word):
            rest = [*(one.removeprefix("@") for one in words[at : at + 1]), *words[at + 1 :]]
            if option["encoded"]:
                with suppress(ValueError):
                    return base64.b64decode("".join(rest[:1])).decode("utf-16-le")
            if len(rest) == 1:
                return rest[0][1:-1] if rest[0].startswith("{") else rest[0]
            return " ".join(f'"{one}"' if " " in one else one for one in rest)
    # Windows PowerShell takes a script without the option, and cmd.exe without a space after it.
    has_file = any(word.lower().endswith(".ps1") for word in words[:-1])
    return words[-1].removeprefix("/c") if " " in words[-1] and not has_file else None


def _script_of_git(words: Sequence[str]) -> str | None:
    if "submodule" in words and "foreach" in words:
        return words[-1]
    if words[:1] != ["rebase"]:
        return None
    scripts = [value for option, value in pairwise(words) if option in ("-x", "-ix", "--exec")]
    scripts += [word.removeprefix("--exec=") for word in words if word.startswith("--exec=")]
    return "\n".join(scripts)


def _is_program(name: str, before: str, rest: Sequence[str]) -> bool:
    """Return whether a word is surely the program, and not the wrapper's own argument.

    In `sudo -u git …` or `aws-vault exec docker -- …`, the real command is still to come.
    """
    if name in _UNMISTAKABLE or before in ("--", "-m"):
        return True
    is_value = before.startswith("-") and before not in _RUN_VERBS
    # In `mise exec jq yq -- …` they are tools to install.
    is_operand = "--" in rest[: 3 if before in ("exec", "x", "shell") else 1]
    return not (is_value or is_operand or name in _PLAIN_WORDS)


def _runs_no_word(program: str, following: str) -> bool:
    if program == "command":
        return following in ("-v", "-V")
    takes_a_script = program == "eval" or (program in SHELLS and following.endswith("c"))
    return takes_a_script or program in _RUN_NOTHING


def _awaited(program: str, rest: Sequence[str]) -> frozenset[str]:
    """Return the words, such as `run`, of which one must come before this program runs another."""
    if program not in _HAVE_VERBS or program == "command":
        return frozenset()
    if program == "git":
        # Its `--` comes before paths, and its `-m` before a message.
        return frozenset(["run" if "bisect" in rest[:3] else "foreach"])
    if program.startswith("python"):
        return frozenset(["-m", *(word for word in rest if word.endswith(".py"))])
    return _RUN_VERBS
