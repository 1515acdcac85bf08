"""Finds pages by their properties. Case is ignored, and numbers compare as numbers."""

import json
import operator
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import QuerySet

from memory.core import text
from memory.core.errors import AisquareError
from memory.wiki import markup
from memory.wiki.models import Page

ORDERS = {"lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge}
OPERATORS = ("eq", "ne", *ORDERS, "contains", "in", "exists")
SIGNS = {"!=": "ne", "<=": "lte", ">=": "gte", "=": "eq", "<": "lt", ">": "gt", "~": "contains"}
MAX_CONDITIONS = 50
MAX_COLUMNS = 8
COMMON_VALUES = 5

_CONDITION = re.compile(r"([^!<>=~]+)(!=|<=|>=|[=<>~])(.*)", re.DOTALL)
_NUMBER = re.compile(r"-?\d{1,18}(?:\.\d{1,18})?")


class PropertyRow(NamedTuple):
    pk: int
    title: str
    type: str
    tags: list[str]
    properties: dict[str, Any]
    slug: str

    @property
    def link(self) -> str:
        return f"[[{self.title if markup.can_name(self.title) else self.slug}]]"

    def values(self, key: str) -> list[Any]:
        """Return a property's values. `title`, `type` and `tags` default to the page's own."""
        name = key.casefold()
        found = [value for own, value in self.properties.items() if own.casefold() == name]
        if not found and name in ("title", "type", "tags"):
            found = [getattr(self, name)]
        return [one for value in found for one in _as_list(value)]


@dataclass(frozen=True)
class PropertyQuery:
    """Filters and sorts pages by their properties."""

    # Maps each property to its conditions, as {operator: value}.
    where: dict[str, dict[str, Any]]
    sort: str = ""
    columns: Sequence[str] = ()
    limit: int | None = None

    @classmethod
    def saved_in(cls, properties: Mapping[str, Any]) -> "PropertyQuery":
        """Return the query that a view page keeps in its properties."""
        saved, columns = properties["query"], list(map(str, _as_list(properties.get("columns"))))
        if not isinstance(saved, dict):
            raise _invalid_condition("It has no `where`")
        sort, limit = saved.get("sort"), saved.get("limit")
        return cls(
            _checked(saved.get("where", {})),
            sort if isinstance(sort, str) else "",
            columns,
            limit if isinstance(limit, int) and limit > 0 else None,
        )

    def as_properties(self) -> dict[str, Any]:
        rest = {name: value for name in ("sort", "limit") if (value := getattr(self, name))}
        return {"query": {"where": self.where, **rest}, "columns": list(self.columns) or None}

    def among(self, pages: QuerySet[Page]) -> list[PropertyRow]:
        """Return the matching pages by `sort`, or by title. Those that lack it come last."""
        tests = [
            (key, _predicate(name, wanted))
            for key, asked in self.where.items()
            for name, wanted in asked.items()
        ]
        rows = [row for row in _rows(pages) if all(test(row.values(key)) for key, test in tests)]
        key, is_descending = self._order
        held = [row for row in rows if row.values(key)]
        held.sort(key=lambda row: _sort_key(row.values(key)[0]), reverse=is_descending)
        return [*held, *(row for row in rows if not row.values(key))][: self.limit]

    def table(self, rows: list[PropertyRow]) -> str:
        """Return the rows as a Markdown table.

        By default the columns are the queried properties, then the most common ones.
        """
        common = Counter(key.casefold() for row in rows for key in row.properties)
        asked = [key.casefold() for key in (*self.where, self._order[0])]
        found = dict.fromkeys([*asked, *(key for key, _ in common.most_common())])
        columns = self.columns or [key for key in found if key not in ("", "title")][:MAX_COLUMNS]
        lines = [["Page", *columns], ["---"] * (len(columns) + 1)]
        for row in rows:
            cells = (", ".join(map(_as_text, row.values(key))) for key in columns)
            lines.append([row.link, *(text.shorten(text.one_line(c), 200) for c in cells)])
        escaped = ([text.one_line(cell).replace("|", "\\|") for cell in line] for line in lines)
        return "\n".join(f"| {' | '.join(line)} |" for line in escaped)

    @property
    def _order(self) -> tuple[str, bool]:
        return self.sort.removesuffix(":desc").removesuffix(":asc"), self.sort.endswith(":desc")


def conditions(typed: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Parse conditions such as `priority>2` or `{"priority": {"gt": 2}}`. All must hold."""
    where: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for one in typed:
        for key, asked in _checked(_parsed(one.strip())).items():
            if twice := where[key].keys() & asked.keys():
                raise _invalid_condition(f"{key[:50]!r} is asked about twice with {twice.pop()}")
            where[key] |= asked
    return _checked(dict(where))


def keys(pages: QuerySet[Page]) -> list[dict[str, Any]]:
    """Return each property, the number of pages that have it, and its most common values."""
    page_counts, values = Counter[str](), defaultdict[str, Counter[str]](Counter)
    for properties in pages.values_list("properties", flat=True).iterator():
        for key, value in properties.items():
            page_counts[key] += 1
            values[key].update(
                text.shorten(text.one_line(_as_text(v)), 60) for v in _as_list(value)
            )
    return [
        {"key": key, "pages": n, "values": [v for v, _ in values[key].most_common(COMMON_VALUES)]}
        for key, n in page_counts.most_common()
    ]


def _rows(pages: QuerySet[Page]) -> Iterator[PropertyRow]:
    columns = "pk", "title", "type", "entry__tags", "properties", "slug"
    rows = pages.order_by("slug").values_list(*columns)
    return (PropertyRow(*row) for row in rows.iterator())


def _parsed(typed: str) -> Any:
    if typed.startswith("{"):
        try:
            return json.loads(typed)
        except (ValueError, RecursionError):
            raise _invalid_condition(f"{typed[:50]!r} is not JSON") from None
    if match := _CONDITION.fullmatch(typed):
        return {match[1].strip(): {SIGNS[match[2]]: match[3].strip()}}
    if not typed or typed[0] in SIGNS:
        raise _invalid_condition(f"{typed[:50]!r} names no property")
    return {typed.removeprefix("!"): {"exists": not typed.startswith("!")}}


def _checked(where: Any) -> dict[str, dict[str, Any]]:
    if not isinstance(where, dict) or len(where) > MAX_CONDITIONS:
        raise _invalid_condition(f"Give up to {MAX_CONDITIONS} properties, each with its condition")
    found = {key: one if isinstance(one, dict) else {"eq": one} for key, one in where.items()}
    for name, wanted in (pair for asked in found.values() for pair in asked.items()):
        if name not in OPERATORS:
            raise _invalid_condition(
                f"There is no operator {name[:50]!r}, only {', '.join(OPERATORS)}"
            )
        values = wanted if name == "in" and isinstance(wanted, list) else [wanted]
        if any(isinstance(value, list | dict) for value in values):
            raise _invalid_condition(
                "A condition takes one plain value, and only `in` takes a list"
            )
    return found


def _predicate(name: str, wanted: Any) -> Callable[[list[Any]], bool]:
    """Return the test for one condition.

    A list passes if one of its items does, and a page without the property passes `ne`.
    """
    if name == "exists" or wanted is None:
        must_exist = _as_text(wanted) not in ("false", "0") if name == "exists" else name == "ne"
        return lambda held: bool(held) == must_exist
    if name == "contains":
        part = text.folded(_as_text(wanted))
        return lambda held: any(part in text.folded(_as_text(one)) for one in held)
    if compare := ORDERS.get(name):
        bound = _sort_key(wanted)
        return lambda held: any(
            r[0] == bound[0] and compare(r, bound) for r in map(_sort_key, held)
        )
    among = set(map(_sort_key, wanted if isinstance(wanted, list) else [wanted]))
    return lambda held: among.isdisjoint(map(_sort_key, held)) == (name == "ne")


def _sort_key(value: Any) -> tuple[bool, float, str]:
    """Return a sort key that puts numbers before text.

    ISO dates sort as text, and a link counts as the name in it.
    """
    said = _as_text(value).strip().removeprefix("[[").removesuffix("]]")
    if _NUMBER.fullmatch(said):
        return False, float(said) if "." in said else int(said), ""
    return True, 0, text.folded(said)


def _as_list(value: Any) -> list[Any]:
    return [one for one in (value if isinstance(value, list) else [value]) if one not in (None, "")]


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _invalid_condition(fault: str) -> AisquareError:
    example = """`priority>2` or `{"priority": {"gt": 2}}`"""
    return AisquareError("invalid_value", f"{fault}. A condition is like {example}.")
