"""The admin's pages for rules and for conflicts."""

from memory.admin import menu
from memory.rules.admin import conflicts, rules
from memory.rules.models import Conflict, Rule

__all__ = ["conflicts", "rules"]

menu.MEMORY.add([Conflict])
menu.section("Rules and skills", 30).add([Rule])
