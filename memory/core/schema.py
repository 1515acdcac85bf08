"""The building blocks of each app's `serializers.py`.

A record's JSON is declared once, as a TypedDict. mypy checks the function that fills it, and
django-ninja reads it for the OpenAPI document. Nothing here imports pydantic, which is too slow
to load for an everyday command.
"""

from collections.abc import Callable, Iterable
from typing import Annotated, Any

# Before Python 3.12, pydantic refuses the standard library's TypedDict.
from typing_extensions import TypedDict


class Out(TypedDict):
    """The base of a record's JSON. Keys that it does not list are kept in REST responses too."""


# Set here, because mypy would take anything in the class's body for a key.
Out.__pydantic_config__ = {"extra": "allow"}  # type: ignore[attr-defined]


class SchemaNote:
    """An `Annotated` marker that adds keywords to a field's JSON schema."""

    def __init__(self, **keywords: Any) -> None:
        self.keywords = keywords

    def __get_pydantic_json_schema__(
        self, schema: Any, handler: Callable[[Any], dict[str, Any]]
    ) -> dict[str, Any]:
        return handler(schema) | self.keywords


def described(description: str) -> SchemaNote:
    """Give a field its description in the API's docs."""
    return SchemaNote(description=description)


def one_of(choices: Iterable[str]) -> SchemaNote:
    """List a field's choices in the docs. They are not validated here, but in the service."""
    return SchemaNote(enum=[str(choice) for choice in choices])


Timestamp = Annotated[str, SchemaNote(format="date-time")]
