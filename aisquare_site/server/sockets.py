"""Chooses the server's address and port, and listens on it."""

import argparse
import errno
import ipaddress
import re
import socket

from memory.core import caller, config
from memory.core.errors import AisquareError

DEFAULT_PORT = 8747
LOOPBACK = "127.0.0.1"
_WILDCARDS = {"0.0.0.0": LOOPBACK, "::": "::1"}


def port_number(typed: str) -> int:
    try:
        return config.between(0, 65535)(typed.strip())
    except ValueError as problem:
        raise argparse.ArgumentTypeError(str(problem)) from None


def host_name(typed: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9.-]{1,253}|\[[0-9A-Fa-f:.]{2,45}\]", typed):
        raise argparse.ArgumentTypeError("use a name such as box.example, with no scheme or port")
    return typed.lower().removesuffix(".")


def wanted_port(given: int | None) -> int:
    """Return the given port, or else AISQUARE_SERVE_PORT, or else the default."""
    typed = caller.current().env.get("AISQUARE_SERVE_PORT", "").strip()
    if given is not None or not typed:
        return DEFAULT_PORT if given is None else given
    try:
        return port_number(typed)
    except argparse.ArgumentTypeError as problem:
        message = f"AISQUARE_SERVE_PORT is {typed[:50]!r}; {problem}."
        raise AisquareError("invalid_value", message, "AISQUARE_SERVE_PORT") from None


def listen(bind: str, port: int) -> socket.socket:
    try:
        found = socket.getaddrinfo(bind.strip("[]"), port, type=socket.SOCK_STREAM)
        family, *_, address = min(found, key=lambda info: info[0] != socket.AF_INET)
        listener = socket.create_server(address, family=family, backlog=1024)
    except (OSError, UnicodeError) as problem:
        raise _explain(problem, bind, port) from None
    # Without it a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def twins_of(listener: socket.socket) -> list[socket.socket]:
    """Listen on the same port of ::1 too, where a browser looks first for a `localhost` name."""
    address, port = listener.getsockname()[:2]
    try:
        return [listen("::1", port)] if reachable(address) == LOOPBACK else []
    except AisquareError as problem:
        if problem.code == "port_busy":
            raise
        return []


def is_taken(bind: str, port: int) -> bool:
    """Return whether a port is in use. It binds, so the holder gets no connection from us."""
    try:
        with listen(bind, port) as listener:
            for other in twins_of(listener):
                other.close()
    except AisquareError as problem:
        return problem.code == "port_busy"
    return False


def is_exposed(address: str) -> bool:
    return not ipaddress.ip_address(address).is_loopback


def machine_names(bind: str) -> tuple[str, ...]:
    """Return the names that other machines are likely to call this one."""
    name = socket.gethostname().lower()
    short = name.partition(".")[0]
    return tuple(dict.fromkeys([bind.lower(), name, short, f"{short}.local"]))


def reachable(address: str) -> str:
    """Return the address at which this machine reaches a server bound to `address`."""
    return _WILDCARDS.get(address, address)


def url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def public_url(address: str, port: int, names: tuple[str, ...]) -> str:
    """Guess the URL by which other machines get here.

    A host name given to a loopback server must be that of a TLS proxy.
    """
    given = [name for name in names if name not in (address, *machine_names(address))]
    if not is_exposed(address):
        return f"https://{given[0]}" if given else ""
    own = socket.gethostname().lower() if address in _WILDCARDS else address
    return url(given[0].strip("[]") if given else own, port)


def _explain(problem: Exception, bind: str, port: int) -> AisquareError:
    number = getattr(problem, "errno", None)
    if number == errno.EADDRINUSE:
        message = (
            f"Another program is using port {port} on {bind}. Stop it, or choose a port with "
            "--port N (0 takes any free one) or AISQUARE_SERVE_PORT."
        )
        return AisquareError("port_busy", message, str(port))
    if number == errno.EACCES:
        message = f"You may not listen on port {port}. Choose one above 1023 with --port N."
        return AisquareError("invalid_value", message, str(port))
    message = f"Cannot listen on {bind[:100]!r}. Give --bind an address of this machine."
    return AisquareError("invalid_value", message, bind[:100])
