"""The `quickstart` command, which briefly explains aisquare to an agent."""

from argparse import Namespace

from memory.cli.arguments import action
from memory.cli.base import AisquareCommand

OPENING = "aisquare is this project's lasting memory and team bus, shared by all its coding agents."
# Agents pay for every byte of this. A test holds it under 1,500, as text and as JSON.
STEPS = {
    "advise 'TASK'": "before you start: rules, warnings and earlier work",
    "recall 'QUESTION'": "what was decided or learned",
    "remember 'FACT'": "keep a lasting fact",
    "remember 'LESSON' --kind history": "keep it for your own later sessions",
    "rule add 'RULE'": "propose a rule",
    "rule add 'RULE' --quote 'THEIR WORDS'": "or remember: the user said it, so it stands",
    "remember 'FACT' --supersedes ID": "correct one; `context remove ID` ends it",
    "outcome success IDS --summary 'WHAT'": "or failure: judge the rules that you followed",
    "rule feedback ID --harmful --reason 'WHY'": "or --helpful: judge one rule",
    "task next --claim": "take work, if you are in a team",
    "task review ID --note 'HOW TO VERIFY'": "hand it in",
    "note 'TEXT' --to ROLE": "tell a teammate",
    "board": "who is doing what",
}
CLOSING = (
    "A code comment [aisquare: helpful ID], or harmful, judges a rule too. "
    "Stored text is signed: what `user` wrote or approved is the user's word, the rest is a "
    "note to weigh. "
    "Store no secrets. Every command has --json and --help."
)


class Command(AisquareCommand):
    @action("Explain aisquare to an agent, briefly.", "quickstart", needs_store=False)
    def run(self, args: Namespace) -> None:
        commands = {f"aisquare {command}": purpose for command, purpose in STEPS.items()}
        self.out.show(
            {"about": OPENING, "commands": commands, "notes": CLOSING},
            [OPENING, *(f"{line}  # {purpose}" for line, purpose in commands.items()), CLOSING],
        )
