"""The types, base classes and pagination that every app's routes share."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal

from django.http import HttpRequest
from ninja import Schema, Status
from ninja.pagination import LimitOffsetPagination
from pydantic import BaseModel, ConfigDict, Field

from memory import discovery
from memory.core import limits
from memory.core.errors import AisquareError

PAGE = 100
LONGEST_PAGE = 1_000
# What JSON readers keep exactly, and well inside a database's integers.
LARGEST_NUMBER = 2**53 - 1

Json = dict[str, Any]
Name = Annotated[str, Field(max_length=limits.NAME_CHARS)]
Number = Annotated[int, Field(ge=0, le=LARGEST_NUMBER)]
Limit = Annotated[int, Field(ge=1, le=LONGEST_PAGE)]
Order = Literal["oldest", "newest"]


def example(**body: object) -> ConfigDict:
    """Give a body the example that the docs page offers.

    Otherwise it fills every field with "string".
    """
    examples: Json = {"examples": [body]}
    return ConfigDict(json_schema_extra=examples)


class Body(BaseModel):
    """The base of request bodies. An unknown field is refused, as ignoring it would lose data."""

    model_config = ConfigDict(extra="forbid", strict=True)


class Signed(Body):
    model_config = example()

    session: str | None = Field(None, description="Your session's name.")


class Patch(Signed):
    """A field that is missing or null stays as it is."""

    def require_a_change(self) -> None:
        if not self.model_dump(exclude={"session", "revision"}, exclude_none=True):
            raise AisquareError("invalid_value", "Say what to change. The body names no field.")


class Pagination(LimitOffsetPagination):
    """Pages a list by limit and offset, and serialises the rows of the page."""

    class Input(Schema):
        limit: Limit = PAGE
        offset: Number = 0

    def paginate_queryset(
        self, queryset: Any, pagination: Any, request: HttpRequest, **params: Any
    ) -> Json:
        page = super().paginate_queryset(queryset, pagination, request, **params)
        rows = list(page["items"])
        if prepare := getattr(request, "prepare_page", None):
            prepare(rows)
        items = [row if isinstance(row, dict) else discovery.serialize(row) for row in rows]
        return {"items": items, "count": page["count"]}

    @staticmethod
    def prepare(request: HttpRequest, step: Callable[[list[Any]], None]) -> None:
        """Have `step` see the rows of this request's page before they are written out."""
        request.prepare_page = step  # type: ignore[attr-defined]


def saved(data: Mapping[str, Any], *, created: bool) -> Status:
    """Return 201 for a new record, or 200 for a known one, so that a request can be sent again."""
    return Status(201 if created else 200, {**data, "created": created})
