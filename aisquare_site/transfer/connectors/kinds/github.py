"""The connector for the issues of a GitHub repository.

A pass reads the issues newest change first, so that an edit during the pass repeats an issue rather
than hides one. Most passes ask only for what has changed. That never reports a deleted or
transferred issue, so a full pass runs once a week. A pass that is cut short resumes from its page.
"""

import os
import re
import time
from copy import deepcopy
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import urlencode, urlsplit

from aisquare_site.transfer.connectors import base, github_api
from aisquare_site.transfer.connectors.base import ConnectorKind, FetchResult, Options, SourceFailed
from aisquare_site.transfer.connectors.github_api import GitHubClient, GitHubResponse
from aisquare_site.transfer.importers.base import ImportItem
from aisquare_site.transfer.models import Connector
from memory.core import caller, git, intake, limits, remotes
from memory.core.errors import AisquareError
from memory.exchange.records import Record
from memory.models import Entry
from memory.projects.places import Place

FULL_PASS_EVERY_S = 7 * 86_400
PAGES_IN_A_RUN, RUN_S = 20, 30
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,99}/(?!\.\.?$)[a-z0-9._-]{1,100}")


def configure(place: Place, typed: str | None, options: Options) -> tuple[str, Options]:
    host, name = _repository(place, typed)
    if "api_url" in options:
        options["api_url"] = _api_url(options["api_url"])
    elif host not in ("", "github.com", "www.github.com"):
        message = f"{host} is not github.com. Give its API, as in --api-url https://{host}/api/v3."
        raise AisquareError("invalid_value", message)
    if "token_file" in options:
        options["token_file"] = os.path.abspath(caller.current().path(options["token_file"]))
    GitHubClient(options)
    return name, options


def _repository(place: Place, typed: str | None) -> tuple[str, str]:
    if not typed:
        address = remotes.address(repository) if (repository := git.find(place.top)) else ""
    else:
        address = git.normalise_remote(typed, place.top) if ":" in typed else typed.lower()
    parts = address.strip().rstrip("/").removesuffix("/issues").removesuffix(".git").split("/")
    if len(parts) > 3 or not parts[0] or not _NAME.fullmatch(name := "/".join(parts[-2:])):
        message = "Name the repository as OWNER/NAME, or by its address."
        raise AisquareError("invalid_value", message)
    return "".join(parts[:-2]), name


def _api_url(typed: str) -> str:
    try:
        url = urlsplit(typed.strip().rstrip("/"))
        is_safe = url.scheme == "https" or (
            url.scheme == "http" and url.hostname in github_api.LOOPBACK
        )
        if (
            is_safe
            and url.hostname
            and url.port != 0
            and not ("@" in url.netloc or url.query or url.fragment)
        ):
            return url.geturl()
    except ValueError:
        pass
    message = "Give --api-url as https://HOST/api/v3, with no password. Only loopback may be http."
    raise AisquareError("invalid_value", message)


def fetch(connector: Connector) -> FetchResult:
    reading = _Pass(GitHubClient(connector.options), connector.target, connector.state)
    try:
        reading.read_pages()
    except SourceFailed as problem:
        reading.result.problem = problem
        if not problem.not_before and not reading.pages:
            # The page at which it stopped may have gone, so the pass starts again.
            reading.result.state.pop("pass", None)
    return reading.result


class _Pass:
    """One pass over the pages of issues, which may take several runs."""

    def __init__(self, api: GitHubClient, name: str, state: dict[str, Any]) -> None:
        self.api, self.name, self.pages = api, name, 0
        self.issues = f"{api.url}/repos/{name}/issues"
        self.result = FetchResult(deepcopy(state), spares=self._is_still_there)
        self.progress = self.result.state.get("pass") or self._start(state)

    def _start(self, state: dict[str, Any]) -> dict[str, Any]:
        is_whole = time.time() - state.get("whole_at", 0) > FULL_PASS_EVERY_S
        since = "" if is_whole else state.get("since", "")
        query = {"state": "all", "sort": "updated", "direction": "desc", "per_page": "100"}
        url = f"{self.issues}?{urlencode(query | ({'since': since} if since else {}))}"
        return {"next": url, "is_whole": is_whole, "pages": 0, "seen": [], "since": since}

    def read_pages(self) -> None:
        state, progress = self.result.state, self.progress
        deadline = time.monotonic() + RUN_S
        while url := progress["next"]:
            if self.pages == PAGES_IN_A_RUN or time.monotonic() > deadline:
                self.result.has_more = True
                return
            etag = "" if progress["is_whole"] else state.get("etags", {}).get(url, "")
            reply = self.api.get(url, etag, accept=(200, 304) if etag else (200,))
            if reply.status == 304:
                return
            self._add_page(url, reply)
            state["pass"] = progress
            if progress["next"] and progress["pages"] >= limits.ISSUE_PAGES:
                break
            if progress["next"] and (until := github_api.next_allowance(reply)):
                raise self.api.rate_limited(until)
        self._finish()

    def _add_page(self, url: str, reply: GitHubResponse) -> None:
        progress = self.progress
        try:
            if not isinstance(reply.data, list):
                raise TypeError
            items = [self._item(issue) for issue in reply.data if "pull_request" not in issue]
            changes = [datetime.fromisoformat(issue["updated_at"]) for issue in reply.data]
            # `since` means after, and more may change within that second.
            newest = max(changes) - timedelta(seconds=1) if changes else None
            following = reply.next
        except (TypeError, KeyError, ValueError, AttributeError, OverflowError):
            fault = f"{self.api.host} did not answer with a list of issues. Check --api-url."
            raise SourceFailed(fault) from None
        if not progress["pages"]:
            progress["etags"] = {url: reply.headers.get("ETag", "")[:200]}
            progress["since"] = f"{newest:%Y-%m-%dT%H:%M:%SZ}" if newest else progress["since"]
        taken = {item.key for item in self.result.items}
        self.result.items += [item for item in items if item.key not in taken]
        progress["seen"] += [item.key for item in items]
        progress["next"], progress["pages"] = following, progress["pages"] + 1
        self.pages += 1

    def _finish(self) -> None:
        state, progress = self.result.state, self.progress
        del state["pass"]
        state.update(since=progress["since"], etags=progress["etags"])
        if progress["is_whole"]:
            state["whole_at"] = time.time()
        if progress["next"]:
            most = f"{limits.ISSUE_PAGES * 100:,}"
            self.result.warnings.append(f"Only the {most} that changed last were read.")
        elif progress["is_whole"]:
            self.result.present = set(progress["seen"])

    def _item(self, issue: dict[str, Any]) -> ImportItem:
        number = int(issue["number"])
        state = "open" if issue["state"] == "open" else "closed"
        verdict = "closed as not planned" if issue.get("state_reason") == "not_planned" else state
        labels = [one if isinstance(one, str) else one["name"] for one in issue.get("labels") or []]
        body = intake.excerpt(issue.get("body") or "", limits.OUTSIDE_CHARS)
        record = Record(
            f"{body}\n\n{issue.get('html_url') or f'{self.name}#{number}'}".lstrip(),
            ["issue", state, *labels],
            title=f"#{number} ({verdict}) {issue['title']}",
            author="@" + (issue.get("user") or {}).get("login", "ghost"),
            created_at=str(issue.get("created_at") or ""),
        )
        return base.item(str(number), f"{self.issues}/{number}", record, issue["updated_at"])

    def _is_still_there(self, entry: Entry) -> bool:
        """Ask GitHub whether an issue exists, since a pass can miss one as the pages shift."""
        number = entry.origin.rpartition("/")[2]
        if not number.isdecimal():
            return True
        reply = self.api.get(f"{self.issues}/{number}", accept=(200, 404, 410))
        # The address of a renamed repository leads to the same number. A transfer gives another.
        return reply.status == 200 and reply.url.partition("?")[0].endswith(f"/issues/{number}")


KIND = ConnectorKind("github", ("api_url", "token_file"), configure, fetch)
