"""Stops waiting for a vendor's model that hangs."""

import math
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import copy_context
from typing import Any

from rehabscope.errors import BadRequest

_DEFAULT_S = 25.0  # under the 30 s that a gateway gives a vendor, so that the answer says which model it was


class Overdue(Exception):
    """The model is still at work."""


class TimeLimit:
    """Python cannot kill a thread, so a model is not called again until its overdue call has ended."""

    def __init__(self) -> None:
        try:
            self._seconds = float(os.environ.get("REHABSCOPE_MODEL_TIMEOUT_S") or _DEFAULT_S)
        except ValueError:
            self._seconds = math.nan
        if not 0 < self._seconds < threading.TIMEOUT_MAX:
            raise BadRequest("REHABSCOPE_MODEL_TIMEOUT_S is not a number of seconds above 0. Correct it.")
        self._overdue: dict[str, Future[Any]] = {}

    def run[T](self, model: str, work: Callable[[], T]) -> T:
        if "." not in model:  # built-in models take as long as the recording needs
            return work()
        if model in self._overdue and not self._overdue[model].done():
            raise Overdue
        result = Future[T]()

        def attempt() -> None:
            try:
                result.set_result(work())
            except BaseException as error:
                result.set_exception(error)

        threading.Thread(target=copy_context().run, args=(attempt,), daemon=True).start()  # a pool is joined at exit
        if wait([result], self._seconds).not_done:
            self._overdue[model] = result
            raise Overdue
        return result.result()
