"""Reads GitHub's REST API. Nothing is ever sent to an address other than the API's own."""

import json
import os
import re
import ssl
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

import httpx2

from aisquare_site import __version__
from aisquare_site.transfer.connectors.base import Options, SourceFailed
from memory.background.environment import ENTERPRISE_TOKENS, GITHUB_TOKENS
from memory.core import caller, limits, textfiles, transport

PUBLIC = "https://api.github.com"
LOOPBACK = ("127.0.0.1", "localhost", "::1")
WAIT_S = 20
REDIRECTS = 5
# GitHub asks for at least a minute's rest when it names no time.
MIN_BACKOFF_S, MAX_BACKOFF_S = 60, 86_400


@dataclass(frozen=True)
class GitHubResponse:
    status: int
    headers: httpx2.Headers
    data: Any
    url: str
    # The address of the next page, if there is one.
    next: str

    @property
    def message(self) -> str:
        return str(self.data.get("message", ""))[:200] if isinstance(self.data, dict) else ""


class GitHubClient:
    def __init__(self, options: Options) -> None:
        self.url = options.get("api_url", PUBLIC)
        self.host = urlsplit(self.url).hostname or ""
        is_public = self.url == PUBLIC or self.host in LOOPBACK
        # A token for github.com is not shown to a company's own server, nor the other way round.
        self.variables = GITHUB_TOKENS if is_public else ENTERPRISE_TOKENS
        self.token = _token(options.get("token_file"), self.variables)
        self._ssl_context = ssl.create_default_context()

    def get(self, url: str, etag: str = "", *, accept: tuple[int, ...] = (200,)) -> GitHubResponse:
        """Return a reply whose status is in `accept`. Follow redirects within the API's origin."""
        for _ in range(REDIRECTS + 1):
            reply = self._request(url, etag)
            if reply.status in accept:
                return reply
            if reply.status not in (301, 302, 303, 307, 308):
                raise self._failure(reply)
            url = urljoin(url, reply.headers.get("Location", ""))
        raise SourceFailed(f"{self.host} redirects over {REDIRECTS} times. Check --api-url.")

    def _request(self, url: str, etag: str) -> GitHubResponse:
        headers = {
            "Accept": "application/vnd.github+json",
            "X-GitHub-Api-Version": "2022-11-28",
            # Uncompressed, so that the limit on a reply's size also bounds memory.
            "Accept-Encoding": "identity",
            "User-Agent": f"aisquare/{__version__}",
            **({"Authorization": f"Bearer {self.token}"} if self.token else {}),
            **({"If-None-Match": etag} if etag else {}),
        }
        try:
            if _origin(url) != _origin(self.url):
                other = urlsplit(url).netloc[:100]
                raise SourceFailed(
                    f"{self.host} pointed to {other}, which was not asked. Check --api-url."
                )
            with (
                self._client() as client,
                client.stream("GET", url, headers=headers) as response,
            ):
                body, data = self._body(response), None
            link = response.links.get("next", {}).get("url")
            following = urljoin(url, link) if link else ""
        # httpx raises ImportError for a SOCKS proxy.
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, ImportError) as problem:
            cause = str(problem)[:200] or type(problem).__name__
            raise SourceFailed(
                self._mask_token(f"{self.host} did not answer ({cause}). Check the network.")
            ) from None
        with suppress(ValueError, RecursionError):
            data = json.loads(self._mask_token(body.decode(errors="replace")))
        return GitHubResponse(response.status_code, response.headers, data, url, following)

    def _client(self) -> httpx2.Client:
        """Return a client that follows no redirect, and uses the caller's proxy, not ours."""
        proxy = transport.proxy_for(self.host)
        return httpx2.Client(
            proxy=proxy.geturl() if proxy else None,
            verify=self._ssl_context,
            timeout=WAIT_S,
            trust_env=False,
        )

    def _body(self, response: httpx2.Response) -> bytearray:
        body, deadline = bytearray(), time.monotonic() + WAIT_S
        for chunk in response.iter_raw():
            body += chunk
            if len(body) > limits.INPUT_BYTES:
                raise ValueError(f"its reply is over {limits.INPUT_BYTES >> 20} MB")
            if time.monotonic() > deadline:
                raise TimeoutError(f"its reply took over {WAIT_S} s")
        return body

    def _mask_token(self, said: str) -> str:
        """Mask the token. A short one is no real token, and could be part of any word."""
        return said.replace(self.token, "[token]") if len(self.token) > 11 else said

    def rate_limited(self, until: datetime) -> SourceFailed:
        more = "" if self.token else f" For a higher one, {self._how_to_give_a_token}."
        return SourceFailed(f"GitHub's rate limit holds until {until:%H:%M} UTC.{more}", until)

    @property
    def _how_to_give_a_token(self) -> str:
        return f"set {self.variables[0]}, or add the connector with --token-file"

    def _failure(self, reply: GitHubResponse) -> SourceFailed:
        if until := _retry_at(reply):
            return self.rate_limited(until)
        give = self._how_to_give_a_token
        fixes = {
            401: "Renew the token." if self.token else f"It needs a token: {give}.",
            403: "Let the token read this repository's issues.",
            404: "Check the repository's name, and that the token may read it."
            if self.token
            else f"Check the repository's name. If it is private, {give}.",
            410: "Turn the repository's issues on, or remove the connector.",
        }
        fix = fixes.get(reply.status, "It will be tried again.")
        said = f" ({reply.message})" if reply.message else ""
        return SourceFailed(f"{self.host} answered {reply.status}{said}. {fix}")


def next_allowance(reply: GitHubResponse) -> datetime | None:
    """Return the time of the next allowance, if this reply used up the last of one."""
    is_spent = reply.headers.get("X-RateLimit-Remaining") == "0"
    reset = _int_header(reply, "X-RateLimit-Reset")
    return _from_now(reset - time.time() if reset else MIN_BACKOFF_S) if is_spent else None


def _retry_at(reply: GitHubResponse) -> datetime | None:
    if reply.status not in (403, 429):
        return None
    if seconds := _int_header(reply, "Retry-After"):
        return _from_now(seconds)
    is_secondary = reply.status == 429 or "rate limit" in reply.message.lower()
    return next_allowance(reply) or (_from_now(MIN_BACKOFF_S) if is_secondary else None)


def _int_header(reply: GitHubResponse, header: str) -> int:
    value = reply.headers.get(header, "").strip()
    return int(value) if value.isdecimal() and len(value) < 13 else 0


def _from_now(seconds: float) -> datetime:
    return datetime.now(UTC) + timedelta(seconds=min(max(seconds, 1), MAX_BACKOFF_S))


def _origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def _token(file: str | None, variables: tuple[str, ...]) -> str:
    if file:
        path = Path(file)
        if not path.is_file():
            raise SourceFailed(f"There is no token file {file}. Save the token in it.")
        if os.name == "posix" and path.stat().st_mode & 0o077:
            raise SourceFailed(f"Other users can read the token. Run `chmod 600 {file}`.")
        token = textfiles.read(path, limits.PATH_CHARS).text.strip()
    else:
        token = next(filter(None, map(caller.current().env.get, variables)), "").strip()
    if (file or token) and not re.fullmatch(r"[!-~]+", token):
        raise SourceFailed(f"{file or variables[0]} is not one token. Put only the token in it.")
    return token
