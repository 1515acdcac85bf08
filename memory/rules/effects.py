"""Says in words when a rule is shown, and which calls it refuses."""

from memory.access import viewers
from memory.models import Entry
from memory.rules import enforcement
from memory.rules.models import Rule


def of(entry: Entry, audience: str) -> list[str]:
    """Return sentences that give the rule's globs and block. `audience` names its sessions."""
    rule = Rule.of(entry)
    said = ["A warning: sessions are told to avoid this."] if entry.is_warning else []
    if not rule.acts:
        return said if entry.pinned else [*said, f"In the briefing of {audience}."]
    said.append(f"{'Blocks' if rule.refuses else 'Shown at'} these calls of {audience}:")
    said += [f"command {glob}" for glob in rule.on_command]
    said += [f"path {glob}" for glob in rule.on_path]
    if rule.is_advice:
        said.append(f"It is the advice of {rule.advised_by}, and refuses nothing until accepted.")
    elif rule.refuses and viewers.is_guest():
        said.append("They are refused on machines where enforcement is on.")
    elif rule.refuses and not enforcement.is_enforced():
        said.append("Enforcement is off, so it is only shown for now.")
    return said
