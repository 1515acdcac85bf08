"""Calls a team server. No redirect is followed, so a key goes only where it was meant to.

This uses `http.client` because every hook of a shared bus comes here. Without a resident, httpx
would add 45 ms of CPU time to each for its import alone, against 2 ms.
"""

import ipaddress
import json
import time
from contextlib import closing, suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any
from urllib.parse import SplitResult, unquote, urlsplit

from memory.core import caller, text
from memory.core.credentials import Login
from memory.core.errors import AisquareError

if TYPE_CHECKING:
    from http.client import HTTPConnection
    from ssl import SSLContext

API_ROOT = "/api/v1/"
PLAIN_HTTP_FLAG = "--allow-plain-http"
TIMEOUT_S = 30.0
REPLY_BYTES = 128 << 20
AWAY, NOT_LOGGED_IN = "server_away", "not_logged_in"
# After one of these errors, no other request to the same server would succeed.
FATAL = (AWAY, NOT_LOGGED_IN, "insecure_url", "rate_limited")
# aisquare-cli wrote its hosted service into every config.toml.
_PREDECESSOR = "aisquare.studio"


def call(login: Login, method: str, path: str, body: Any = None, timeout: float = TIMEOUT_S) -> Any:
    """Return the reply's JSON. `path` is below the API's root; `timeout` bounds each silence."""
    from http.client import HTTPException

    url = checked(login)
    headers = {"Accept": "application/json", "Content-Type": "application/json"}
    if login.token:
        headers["Authorization"] = f"Bearer {login.token}"
    target = url.path.rstrip("/") + API_ROOT + path.lstrip("/")
    try:
        with closing(_connection(login, url, timeout)) as connection:
            connection.request(method, target, None if body is None else encode(body), headers)
            reply = connection.getresponse()
            data = reply.read(REPLY_BYTES)
            if reply.length:
                raise HTTPException("its reply was cut short")
    except (OSError, HTTPException, ValueError) as problem:
        raise _away(login, problem) from None
    return _understood(login, reply.status, data)


def probe(login: Login, patience: float, *, to_connect: float = TIMEOUT_S) -> None:
    """Raise if the server does not answer. This needs no key, and a busy server answers at once."""
    from http.client import HTTPException

    url = checked(login)
    try:
        with closing(_connection(login, url, to_connect)) as connection:
            began = time.monotonic()
            connection.connect()
            # Allow a distant server its round trip too, judged by how long connecting took.
            connection.sock.settimeout(patience + 2 * (time.monotonic() - began))
            connection.request("HEAD", url.path.rstrip("/") + "/health")
            connection.getresponse()
    except (OSError, HTTPException, ValueError) as problem:
        raise _away(login, problem) from None


def encode(body: Any) -> bytes:
    return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def checked(login: Login) -> SplitResult:
    """Parse the address, and raise if a key may not be sent to it. This uses no network."""
    url = _parsed(login.url)
    host = url.hostname or ""
    if is_predecessor(login.url):
        message = "That is aisquare-cli's hosted service. Give your own team server's address."
        raise AisquareError("invalid_value", message)
    if url.scheme == "http" and not (is_loopback(host) or login.allow_plain_http):
        message = (
            f"The key would travel to {host} unencrypted. Use an https:// address, "
            f"or on a network that you trust log in with {PLAIN_HTTP_FLAG}."
        )
        raise AisquareError("insecure_url", message)
    return url


def address(typed: str) -> str:
    """Validate a server's address, and drop the slash that a browser adds."""
    _parsed(typed := typed.strip().rstrip("/"))
    return typed


def doubt_about(address: str) -> str:
    """Say why another machine may fail to log in there, if there is a reason."""
    url = _parsed(address)
    if is_loopback(url.hostname or ""):
        return f"Only this machine reaches {address}. For another, give --url."
    if url.scheme == "http":
        return f"{address} is unencrypted, so logging in takes {PLAIN_HTTP_FLAG}."
    return ""


def is_predecessor(address: str) -> bool:
    return f".{_parsed(address).hostname}".rstrip(".").endswith(f".{_PREDECESSOR}")


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _parsed(address: str) -> SplitResult:
    with suppress(ValueError):
        url = urlsplit(address)
        is_plain = address.isprintable() and not set(address) & set(" @?#\\")
        if is_plain and url.scheme in ("http", "https") and url.hostname and url.port != 0:
            return url
    message = "A server's address looks like https://memory.example.com, with no password in it."
    raise AisquareError("invalid_value", message)


def _connection(login: Login, url: SplitResult, timeout: float) -> "HTTPConnection":
    from http.client import HTTPConnection, HTTPSConnection

    host = url.hostname or ""
    if url.scheme == "http":
        return HTTPConnection(host, url.port or 80, timeout=timeout)
    context = _trusting(caller.current().env.get("SSL_CERT_FILE") or login.ca_file)
    if not (proxy := proxy_for(host)):
        return HTTPSConnection(host, url.port or 443, timeout=timeout, context=context)
    tunnel = HTTPSConnection(
        proxy.hostname or "", proxy.port or 80, timeout=timeout, context=context
    )
    tunnel.set_tunnel(host, url.port or 443, _proxy_login(proxy))
    return tunnel


@lru_cache(maxsize=4)
def _trusting(ca_file: str) -> "SSLContext":
    import ssl

    try:
        return ssl.create_default_context(cafile=ca_file or None)
    except OSError as problem:
        message = f"{ca_file} holds no certificate that can be read ({problem.strerror})."
        raise AisquareError(AWAY, f"{message} Correct SSL_CERT_FILE.") from None


def proxy_for(host: str) -> SplitResult | None:
    """Return the caller's HTTPS proxy, unless the host is on loopback or in NO_PROXY."""
    env = caller.current().env
    proxy = env.get("https_proxy") or env.get("HTTPS_PROXY")
    if not proxy or is_loopback(host):
        return None
    from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

    if proxy_bypass_environment(host, {"no": env.get("no_proxy") or env.get("NO_PROXY", "")}):
        return None
    return urlsplit(proxy if "://" in proxy else f"http://{proxy}")


def _proxy_login(proxy: SplitResult) -> dict[str, str]:
    from base64 import b64encode

    pair = unquote(f"{proxy.username}:{proxy.password or ''}").encode()
    return {"Proxy-Authorization": f"Basic {b64encode(pair).decode()}"} if proxy.username else {}


def _away(login: Login, problem: Exception) -> AisquareError:
    if distrust := getattr(problem, "verify_message", ""):
        message = f"The certificate of {login.url} is not trusted ({distrust.rstrip('.')})."
        return AisquareError(AWAY, f"{message} For a private CA, set SSL_CERT_FILE.")
    # A ValueError may quote a header, and so the key.
    said = "" if isinstance(problem, ValueError) else getattr(problem, "strerror", "") or problem
    cause = _brief(said) or type(problem).__name__
    return AisquareError(AWAY, f"The server {login.url} did not answer ({cause}). Try again later.")


def _understood(login: Login, status: int, data: bytes) -> Any:
    try:
        said = json.loads(data or b"{}")
    except (ValueError, RecursionError):
        said = None
    if 200 <= status < 300 and said is not None:
        return said
    error = said if isinstance(said, dict) and {"error", "message"} <= said.keys() else None
    if status >= 500:
        cause = _brief(error["message"]) if error else f"It answered {status}. Try again later."
        raise AisquareError(AWAY, f"The server {login.url} is not working. {cause}")
    if status == 401 and login.token:
        message = (
            f"{login.url} does not accept the key, which may have been revoked. "
            "Ask an admin for a join code, and run `aisquare login CODE`."
        )
        raise AisquareError(NOT_LOGGED_IN, message)
    if error:
        code = NOT_LOGGED_IN if status == 401 else _brief(error["error"])
        ref = error.get("ref")
        raise AisquareError(code, _brief(error["message"]), None if ref is None else _brief(ref))
    if status == 413:
        raise AisquareError("too_large", f"A proxy before {login.url} must allow 4 MB requests.")
    what = "redirects, which is not followed" if 300 <= status < 400 else f"answered {status}"
    raise AisquareError(AWAY, f"{login.url} {what}. Is that the address of an aisquare server?")


def _brief(said: object) -> str:
    return text.one_line(str(said)[:1_000])
