"""Groups the admin's tables by subject. Django would list all fifty by app and alphabet."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db.models import Model

# Sections from this position on hold only bookkeeping, and are folded away whole.
BOOKKEEPING = 60


@dataclass
class MenuSection:
    """A subject in the admin's index. Several apps may add tables to one."""

    name: str
    # Sections are listed by this, lowest first.
    position: int
    # The tables that people come for.
    main: list[type[Model]] = field(default_factory=list)
    # The tables that mostly explain those, and are folded away.
    more: list[type[Model]] = field(default_factory=list)

    def add(self, main: Sequence[type[Model]] = (), more: Sequence[type[Model]] = ()) -> None:
        self.main += main
        self.more += more


_sections: dict[str, MenuSection] = {}


def section(name: str, position: int) -> MenuSection:
    """Return the section with this name, creating it if it is new."""
    return _sections.setdefault(name, MenuSection(name, position))


def sections() -> list[MenuSection]:
    return sorted(_sections.values(), key=lambda one: one.position)


MEMORY = section("Memory", 10)
ACCESS = section("Access and audit", 90)
