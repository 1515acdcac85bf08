"""Runs one call of a tool: as its caller, with their rights, and with errors that name a fix."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import wraps
from typing import ParamSpec, TypeVar, cast

from django.db import close_old_connections

from aisquare_site.server.site import anonymous
from memory.access import audit, rights
from memory.access.roles import Capability
from memory.accounts import auditlog
from memory.core import caller, frames, truncation
from memory.core.errors import AisquareError
from memory.mcp import calls, registry
from memory.projects import masking, places, scope
from memory.store import failures, schema

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

logger = logging.getLogger(__name__)


def guarded(
    function: Callable[Arguments, Result], failure: type[Exception], needs: str
) -> Callable[Arguments, Result]:
    """Wrap a tool to run in a worker thread, for a caller with the capability `needs`.

    Errors are raised as `failure`, the only type whose text the SDK passes on to the agent.
    """

    @wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        starter = caller.current()
        with caller.serving(replace(anonymous(starter), parent_pid=starter.parent_pid)):
            try:
                # A server lives long, and a newer version may have migrated the store meanwhile.
                schema.is_current()
                with _serving(needs, function.__name__):
                    return _with_tools_named(function(*args, **kwargs))
            except (AisquareError, *failures.STORE_ERRORS) as problem:
                if not isinstance(problem, AisquareError):
                    logger.exception("The store failed in %s", function.__name__)
                raise failure(error_text(failures.explain(problem))) from None
            finally:
                close_old_connections()

    return call


def error_text(error: AisquareError) -> str:
    """Return an error as the agent reads it."""
    return f"{error.code}: {frames.inline(registry.reworded(error.message), 1_000)}"


def _with_tools_named(result: Result) -> Result:
    return cast("Result", truncation.naming_tools(result)) if isinstance(result, str) else result


@contextmanager
def _serving(capability: str, tool: str) -> Iterator[None]:
    client = calls.current_client()
    with auditlog.serving(client.viewer, "mcp", client.address):
        if client.viewer is None:
            yield
            return
        actor, operation = calls.current_actor(), tool.strip("_").replace("_", " ")
        try:
            # By name, only among their own projects, and never another in its place.
            place = places.by_name(client.project) if client.project else scope.place_for(actor)
            project_id, who = place.project.pk, caller.current()
            rights.require(actor, capability, project_id, operation)
            with caller.serving(replace(who, env={**who.env, "AISQUARE_PROJECT": project_id})):
                yield
        except (AisquareError, *failures.STORE_ERRORS) as problem:
            error = failures.explain(problem)
            raise AisquareError(error.code, masking.without_folders(error.message)) from problem
        if capability == Capability.WRITE and not audit.has_a_write():
            audit.record(actor, operation, project_id)
