"""Detects whether an imported item changed in its source, here, or in both places.

`Provenance` rows hold a short digest, called a mark, of each field, and none of the text.
"""

import hashlib
import json
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar

from django.db import models
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from aisquare_site.transfer.models import Provenance
from memory.store.transactions import is_on_postgresql

MARK = 8

Row = TypeVar("Row", bound=models.Model)


def key_of(*parts: str) -> str:
    """Return a digest of these parts."""
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:32]


def marks(fields: Mapping[str, object]) -> str:
    """Return the marks of these fields, joined in order."""
    return "".join(map(_mark, map(str, fields.values())))


@lru_cache(maxsize=1024)
def _mark(value: str) -> str:
    """Return a value's mark. It is cached because values such as a kind or a status repeat."""
    return key_of(value)[:MARK]


def changed(before: str, now: str, names: Iterable[str]) -> set[str]:
    """Return the names of the fields whose marks differ."""
    pairs = zip(names, _split(before), _split(now), strict=False)
    return {name for name, old, new in pairs if old != new}


def changed_since(before: str, fields: Mapping[str, object]) -> set[str]:
    return changed(before, marks(fields), fields)


def remarked(before: str, fields: Mapping[str, object], names: Container[str]) -> str:
    """Renew the marks of `names` only, so that an edit to another field is still detected."""
    pairs = zip(fields, _split(before), _split(marks(fields)), strict=False)
    return "".join(new if name in names else old for name, old, new in pairs)


def _split(joined: str) -> list[str]:
    return [joined[start : start + MARK] for start in range(0, len(joined), MARK)]


def among(rows: QuerySet[Row], field: str, values: Iterable[Any]) -> list[Row]:
    """Filter by `field__in`, with more values than a query may have parameters."""
    if not (wanted := list(set(values))):
        return []
    # For PostgreSQL the values are written into the statement, which has no such limit.
    from_json = RawSQL("SELECT value FROM json_each(%s)", [json.dumps(wanted)])
    listed = wanted if is_on_postgresql() else from_json
    return list(rows.filter(**{f"{field}__in": listed}))


def known(keys: Iterable[str]) -> dict[str, Provenance]:
    """Return the `Provenance` rows with these keys, by key."""
    return {row.key: row for row in among(Provenance.objects.all(), "key", keys)}


def save(rows: Sequence[Provenance]) -> None:
    """Insert the rows, or update the stored ones that have their keys."""
    Provenance.objects.bulk_create(
        # PostgreSQL refuses a statement that has one key twice.
        {row.key: row for row in rows}.values(),
        update_conflicts=True,
        unique_fields=["key"],
        update_fields=["path", "uid", "theirs", "ours", "imported_at"],
    )
