from argparse import Namespace

from aisquare_site import health
from aisquare_site.health.finding import FAIL, OK, WARN
from memory.cli.arguments import action
from memory.cli.base import AisquareCommand
from memory.core import text

STYLES = {OK: "green", WARN: "yellow", FAIL: "bold red"}


class Command(AisquareCommand):
    @action("Check the set-up, and say how to fix what is wrong.", "doctor", needs_store=False)
    def run(self, args: Namespace) -> int:
        from rich.text import Text

        findings = list(health.findings())
        if self.out.json:
            self.out.dump(findings)
        else:
            console = self.out.console()
            for found in findings:
                if self.out.quiet and found.status == OK:
                    continue
                status = (f"{found.status:<5}", STYLES[found.status])
                line = Text.assemble(status, f" {found.name:<12} {text.one_line(found.detail)}")
                if found.fix:
                    line.append(f"\n{'':<19}{text.one_line(found.fix)}", "cyan")
                console.print(line, soft_wrap=True)
        return int(any(found.status == FAIL for found in findings))
