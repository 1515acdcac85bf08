"""The template tag that lays out the admin's index and sidebar by subject."""

from dataclasses import dataclass
from typing import Any

from django import template
from django.db.models import Model
from django.http import HttpRequest

from memory.admin import menu

# A model as Django's `app_list` describes it.
MenuItem = dict[str, Any]
register = template.Library()


@dataclass
class ShownSection:
    name: str
    tables: list[MenuItem]


@dataclass
class ShownMenu:
    main: list[ShownSection]
    bookkeeping: list[ShownSection]

    @property
    def is_unfolded(self) -> bool:
        tables = (table for section in self.bookkeeping for table in section.tables)
        return not self.main or any(table["is_current"] for table in tables)


@register.simple_tag
def admin_sections(app_list: list[dict[str, Any]], request: HttpRequest) -> ShownMenu:
    """Sort Django's list of tables into the menu's sections.

    Any that is left goes under "Other", among the bookkeeping.
    """
    tables = {
        table["model"]: table | {"is_current": request.path.startswith(table["admin_url"])}
        for app in app_list
        for table in app["models"]
        if table["admin_url"]
    }

    def take(models: list[type[Model]]) -> list[MenuItem]:
        return [tables.pop(model) for model in models if model in tables]

    leading = [one for one in menu.sections() if one.position < menu.BOOKKEEPING]
    main = [ShownSection(one.name, take(one.main)) for one in leading]
    rest = [ShownSection(one.name, take([*one.main, *one.more])) for one in menu.sections()]
    rest.append(ShownSection("Other", list(tables.values())))
    return ShownMenu([one for one in main if one.tables], [one for one in rest if one.tables])
