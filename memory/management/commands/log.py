from argparse import Namespace

from memory import scope
from memory.cli.arguments import action, limit
from memory.cli.base import AisquareCommand
from memory.core import text
from memory.models import Prompt


class Command(AisquareCommand):
    @action("Show what you asked agents in this project, newest first.", "log -n 5", limit(20))
    def run(self, args: Namespace) -> None:
        here = scope.resolve()
        own = Prompt.objects.filter(project_id=here.place.project.pk, owner_id=here.actor.user_id)
        prompts = list(own.order_by("-pk")[: args.limit])
        self.out.show(prompts, map(_line, prompts))
        if not prompts:
            self.out.hint("No prompts yet. They are kept once an agent is connected.")


def _line(prompt: Prompt) -> str:
    shown = text.shorten(text.one_line(prompt.text), 300)
    return f"{prompt.short_id}  {text.ago(prompt.created_at):>7}  {prompt.source}  {shown}"
