"""Runs a request in a thread, so that the server and this machine work at the same time."""

import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Reply = TypeVar("Reply")


def run_in_thread(request: Callable[[], Reply]) -> Future[Reply]:
    """Start `request`, which must not use the database, and return its future.

    This uses a daemon thread, because an executor's thread would delay the program's exit.
    """
    reply = Future[Reply]()

    def run() -> None:
        try:
            reply.set_result(request())
        except BaseException as problem:
            reply.set_exception(problem)

    threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True).start()
    return reply
