"""Turns every failure of a REST request into `{error, message, ref?}` with a fitting status."""

import json
import logging
from typing import Any

from django.core.exceptions import RequestDataTooBig, SuspiciousOperation
from django.http import HttpRequest, JsonResponse
from ninja.errors import AuthenticationError, HttpError, ValidationError

from memory.core import text
from memory.core.errors import AisquareError
from memory.core.redaction import redact
from memory.projects import masking
from memory.store import failures

logger = logging.getLogger("django.request")

PROBLEMS_NAMED = 5
# Any other code is a fault of the server or its store.
CODES = {
    400: ("invalid_json", "bad_request"),
    401: ("unauthorized",),
    403: ("not_allowed", "foreign_origin"),
    404: ("not_found",),
    405: ("method_not_allowed",),
    409: (
        "claim_lost",
        "invalid_state",
        "conflict",
        "not_promotable",
        "team_disabled",
        "check_required",
        "uncommitted_work",
    ),
    413: ("too_large",),
    422: (
        "invalid_value",
        "invalid_needs",
        "ambiguous_id",
        "ambiguous_project",
        "missing_session",
        "not_a_project",
    ),
    429: ("rate_limited",),
    503: ("store_busy", "store_unavailable", "server_away", "not_logged_in"),
}
STATUSES = {code: status for status, codes in CODES.items() for code in codes}
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


def respond(request: HttpRequest, problem: Any) -> JsonResponse:
    """Return the JSON response for an exception."""
    error = _explain(problem)
    error.message = masking.without_folders(error.message)
    status = STATUSES.get(error.code, 500)
    if status == 500:
        logger.error("%s failed", request.method, exc_info=problem)
    # Messages quote what was sent, and callers log them.
    data = {key: redact(text.clean(value), "standard") for key, value in error.as_json().items()}
    return JsonResponse(data, status=status, headers=getattr(error, "headers", HEADERS.get(status)))


def _explain(problem: Exception) -> AisquareError:
    match problem:
        case AuthenticationError():
            message = (
                "Send a valid key as `Authorization: Bearer KEY`. "
                "`aisquare serve --show-token` prints yours; on a team server, "
                "`aisquare access key issue` makes one."
            )
            return AisquareError("unauthorized", message)
        case ValidationError():
            return _invalid(problem.errors)
        case HttpError(status_code=400):
            return _unreadable(problem.__cause__)
        case RequestDataTooBig():
            return AisquareError("too_large", "The request's body is too large. Send less.")
        case SuspiciousOperation():
            return AisquareError("bad_request", "The request has too many parameters. Send fewer.")
    error = failures.explain(problem)
    if error.code == "store_unavailable":
        # The cause names the database's address, and this caller may have no key.
        logger.error("%s", error.message)
        return AisquareError(error.code, "The server cannot reach its database. Try again soon.")
    if error.code == "internal_error":
        return AisquareError(error.code, "The server failed. Its log has the details.")
    return error


def _unreadable(cause: BaseException | None) -> AisquareError:
    if isinstance(cause, json.JSONDecodeError):
        why = f"{cause.msg} at line {cause.lineno}, column {cause.colno}"
    elif isinstance(cause, UnicodeError):
        why = "it is not UTF-8"
    elif isinstance(cause, RecursionError):
        why = "it is nested too deeply"
    else:
        why = "a number in it is too long"
    return AisquareError("invalid_json", f"The body cannot be read as JSON: {why}.")


def _invalid(problems: list[dict[str, Any]]) -> AisquareError:
    named = [(_field(problem["loc"]), _wording(problem)) for problem in problems[:PROBLEMS_NAMED]]
    message = " ".join(f"{field}: {wording}." for field, wording in named)
    return AisquareError("invalid_value", message, named[0][0])


def _field(location: tuple[str | int, ...]) -> str:
    """Return the field's name from ninja's location, which starts with the part and argument."""
    parts = location[2:] if location[0] == "body" else location[1:]
    if parts[:1] in (("filters",), ("ninja_pagination",)):
        parts = parts[1:]
    return text.shorten(text.one_line(".".join(map(str, parts))), 100) or str(location[0])


def _wording(problem: dict[str, Any]) -> str:
    if problem["type"] == "extra_forbidden":
        return "There is no such field here. /api/v1/docs lists the fields"
    if problem["type"] in ("model_type", "model_attributes_type"):
        return "Input should be a JSON object"
    return str(problem["msg"]).removeprefix("Value error, ")
