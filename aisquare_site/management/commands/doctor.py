"""The `doctor` command, which checks the set-up and can repair it."""

from argparse import Namespace

from aisquare_site.ops.doctor import checks
from aisquare_site.ops.doctor.results import FAIL, OK, WARN
from memory.cli.arguments import action, flag
from memory.cli.base import AisquareCommand
from memory.core import text

STYLES = {OK: "green", WARN: "yellow", FAIL: "bold red"}


class Command(AisquareCommand):
    @action(
        "Check the set-up, and say how to fix what is wrong.",
        "doctor --fix",
        flag("--fix", help="First repair whatever can be repaired with no loss."),
        needs_store=False,
    )
    def run(self, args: Namespace) -> int:
        from rich.text import Text

        findings = list(checks.findings(fix=args.fix))
        if self.out.json:
            self.out.dump(findings)
        else:
            console = self.out.console()
            width = max(len(found.name) for found in findings)
            indent = "\n" + " " * (len("warn  ") + width + 1)
            for found in findings:
                if self.out.quiet and found.status == OK and not found.repaired:
                    continue
                status = (f"{found.status:<5}", STYLES[found.status])
                line = Text.assemble(
                    status, f" {found.name:<{width}} ", text.one_line(found.detail)
                )
                if found.repaired:
                    line.append(f"{indent}--fix: {text.one_line(found.repaired)}", "green")
                if found.fix:
                    line.append(f"{indent}{text.one_line(found.fix)}", "cyan")
                console.print(line, soft_wrap=True)
        wrong = [found for found in findings if found.status != OK]
        if args.fix:
            tried = sum(bool(found.repaired) for found in findings)
            done = f"Tried {text.count(tried, 'repair')}" if tried else "Found nothing to repair"
            left = f", and left {text.count(len(wrong), 'finding')} to you" if wrong else ""
            self.out.hint(f"{done}{left}.")
        elif repairable := sum(bool(found.repair) for found in wrong):
            self.out.hint(f"`aisquare doctor --fix` can try to repair {repairable} of these.")
        return int(any(found.status == FAIL for found in findings))
