"""The base of models with a public id, and finding a row by a part of that id."""

from typing import Self, TypeVar

from django.db import models

from memory.access import rights, viewers
from memory.core import ids, text
from memory.core.errors import AisquareError


class Identified(viewers.Guarded):
    """A row with a public id. The integer key stays inside the store."""

    ID_TYPE: str

    uid = models.CharField("id", max_length=30, unique=True, editable=False)

    class Meta:
        abstract = True

    @property
    def short_id(self) -> str:
        return ids.short(self.uid)

    def with_new_id(self) -> Self:
        self.uid = ids.new(self.ID_TYPE)
        return self


Row = TypeVar("Row", bound=Identified)


def by_ref(rows: "models.QuerySet[Row]", ref: str, listing: str) -> Row:
    """Return the one row whose id starts or ends with `ref`, typed with or without its prefix.

    `listing` is the command that the error suggests.
    """
    prefix = f"{rows.model.ID_TYPE}_"
    noun = rows.model._meta.verbose_name
    ref = text.one_line(ref)[:100]
    part = ref.strip("[]").lower().removeprefix(prefix).strip("…")
    found: list[Row] = []
    if len(part) == 26:
        found = list(rows.filter(uid=prefix + part))
    elif part:
        either_end = models.Q(uid__startswith=prefix + part) | models.Q(uid__endswith=part)
        found = list(rows.filter(either_end)[:6])
    if not found:
        if len(part) == 26 and viewers.narrowing():
            rights.note_miss(lambda: rows.model.objects.filter(uid=prefix + part), str(noun))
        raise AisquareError("not_found", f"No {noun} has the id {ref!r}. See `{listing}`.", ref)
    if len(found) > 1:
        names = ", ".join(row.short_id for row in found[:5])
        message = f"{ref!r} fits more than one {noun} ({names}). Type more of the id."
        raise AisquareError("ambiguous_id", message, ref)
    return found[0]
