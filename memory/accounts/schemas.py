"""The request bodies and filters of the routes for users and keys."""

from typing import Annotated

from ninja import Schema
from pydantic import Field

from memory.accounts import operations
from memory.api.base import Body, Name, example
from memory.core import limits

Words = Annotated[str, Field(max_length=limits.PATH_CHARS)]
Refs = Annotated[list[Words], Field(max_length=100)]


class JoinIn(Body):
    model_config = example(code="asq_join_…", machine="laptop")

    code: str = Field(max_length=4_000)
    machine: Words = Field("", description="The new key's name.")


class NewUser(Body):
    model_config = example(name="ana", role="writer", url="…")

    name: Name
    role: Name
    url: Words = Field(description="The address that the join code holds.")
    cap: Words = ""
    projects: Refs = []
    expires: Name = ""


class UserChanges(Body):
    model_config = example(cap="-delete")

    role: Name | None = None
    cap: Words | None = None
    disabled: bool | None = None
    add_projects: Refs = []
    remove_projects: Refs = []


class NewKey(Body):
    model_config = example(user="ana", name="ci", personal=False)

    user: Name = Field("", description="By default, you.")
    name: Name = ""
    personal: bool = True
    url: Words = Field("", description="Give a join code with this address, in place of a key.")
    expires: Name = ""


class LogFilters(Schema):
    deny_only: bool = False
    user: Name = ""
    since: Name = ""
    limit: int = Field(operations.LOG_ROWS, ge=1, le=limits.ROWS)
