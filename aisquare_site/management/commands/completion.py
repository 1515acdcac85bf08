"""The `completion` command, which prints or installs a shell completion script."""

from argparse import Namespace
from pathlib import Path

from aisquare_site.ops.install import completions
from aisquare_site.ops.install.completions import INSTALL_PATHS
from memory.cli.arguments import Arg, UsageError, action, flag
from memory.cli.base import AisquareCommand
from memory.core import textfiles

SHELLS = ("bash", "zsh", "fish", "tcsh", "powershell")


class Command(AisquareCommand):
    @action(
        "Print or install a shell's completion script.",
        "completion bash --install",
        Arg("shell", nargs="?", choices=SHELLS, help="By default, the one in SHELL."),
        flag("--install", help="Write it where bash, zsh or fish finds it."),
        needs_store=False,
    )
    def run(self, args: Namespace) -> None:
        who = self.out.caller
        shell = args.shell or Path(who.env.get("SHELL", "")).name
        if shell not in (INSTALL_PATHS if args.install else SHELLS):
            raise UsageError(f"Name one of {', '.join(INSTALL_PATHS if args.install else SHELLS)}.")
        if not args.install:
            script = completions.script(
                shell, "asq" if Path(who.program).stem == "asq" else "aisquare"
            )
            self.out.show({"shell": shell, "script": script}, script)
            return
        who.require_own_process()
        written = []
        for program, path in completions.files(shell).items():
            path.parent.mkdir(parents=True, exist_ok=True)
            textfiles.write_atomic(path, completions.script(shell, program).encode(), 0o644)
            written.append(str(path))
        self.out.confirm(
            {"installed": written}, f"Wrote {' and '.join(written)}. Open a new shell."
        )
        if shell == "zsh":
            self.out.hint("Put `fpath+=~/.zfunc` before `compinit` in ~/.zshrc.")
