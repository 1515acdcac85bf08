"""The `log` command: the prompts typed in this project."""

from argparse import Namespace

from memory.cli.arguments import action, limit
from memory.cli.base import AisquareCommand
from memory.core import text, truncation
from memory.models import Prompt
from memory.projects import scope

LINE_BYTES = 500


class Command(AisquareCommand):
    @action("Show what you asked agents in this project, newest first.", "log -n 5", limit(20))
    def run(self, args: Namespace) -> None:
        here = scope.resolve()
        own = Prompt.objects.filter(project_id=here.place.project.pk, owner_id=here.actor.user_id)
        prompts = list(own.order_by("-pk")[: args.limit])
        self.out.show(prompts, (_line(*one) for one in enumerate(prompts, 1)))
        if not prompts:
            self.out.hint("No prompts yet. They are kept once an agent is connected.")


def _line(number: int, prompt: Prompt) -> str:
    shown = truncation.cut(
        text.one_line(prompt.text), LINE_BYTES, f"aisquare log -n {number} --json"
    )
    return f"{prompt.short_id}  {text.ago(prompt.created_at):>7}  {prompt.source}  {shown}"
