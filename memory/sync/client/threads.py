"""Letting the server work on one batch while this machine works on another."""

import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Reply = TypeVar("Reply")


def run_in_thread(request: Callable[[], Reply]) -> Future[Reply]:
    """`request` must leave the store alone. Unlike an executor's thread, ours holds up no exit."""
    reply = Future[Reply]()

    def run() -> None:
        try:
            reply.set_result(request())
        except BaseException as problem:
            reply.set_exception(problem)

    threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True).start()
    return reply
