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
    main: list[MenuItem]
    more: list[MenuItem]

    @property
    def shows_more(self) -> bool:
        return not self.main or any(table["is_current"] for table in self.more)


@register.simple_tag
def admin_sections(app_list: list[dict[str, Any]], request: HttpRequest) -> list[ShownSection]:
    """Sort Django's list of tables into the menu's sections.

    Any that is left goes under "Other".
    """
    tables = {
        table["model"]: table | {"is_current": request.path.startswith(table["admin_url"])}
        for app in app_list
        for table in app["models"]
        if table["admin_url"]
    }

    def take(models: list[type[Model]]) -> list[MenuItem]:
        return [tables.pop(model) for model in models if model in tables]

    sections = [ShownSection(one.name, take(one.main), take(one.more)) for one in menu.sections()]
    sections.append(ShownSection("Other", list(tables.values()), []))
    return [section for section in sections if section.main or section.more]
