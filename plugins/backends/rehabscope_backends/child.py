"""A back end's process, which may die or hang without taking its parent along."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Self, cast

from rehabscope.errors import NotSetUp, RehabscopeError, TimedOut

PATIENCE_S = 120.0  # for each line of output; the longest wait is for a first import of torch, which takes seconds
_QUOTED_BYTES = 300


class Child:
    """Runs Python until the `with` block ends. It is sent only pixels and times, so its errors are safe to quote."""

    def __init__(
        self,
        backend: str,
        python: Path,
        arguments: Sequence[str | Path],
        *,
        folder: Path | None = None,
        variables: Mapping[str, str] | None = None,
        patience_s: float = PATIENCE_S,
    ) -> None:
        self._backend, self._patience_s = backend, patience_s
        self._answered = self._hung = False
        self._complaint = b""
        try:
            self._process = subprocess.Popen(
                [python, "-I", *arguments],  # isolated: PYTHONPATH must not mix our packages with its own
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=folder,
                env={**os.environ, **(variables or {})},
                start_new_session=True,  # so that its own children can be ended with it
            )
        except OSError as error:
            raise NotSetUp(
                f"The {backend} back end's Python could not be started ({error.strerror}). Check {python}."
            ) from None
        self._input, self._output, self._errors = (
            cast(IO[bytes], pipe) for pipe in (self._process.stdin, self._process.stdout, self._process.stderr)
        )
        self._listener = threading.Thread(target=self._keep_last_complaint, daemon=True)
        self._listener.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._kill()
        self._process.wait()
        self._listener.join()
        for pipe in (self._input, self._output, self._errors):
            with suppress(OSError):  # closing flushes, and nobody is reading
                pipe.close()

    def ask(self, *parts: bytes | memoryview) -> bytes:
        """Send a request, and return the line that answers it."""
        if answer := self._exchange(parts):
            return answer
        raise self._failure()

    def finish(self) -> None:
        """Wait for a successful end, for as long as lines of output show progress."""
        while self._exchange(()):
            pass
        if self._process.returncode:
            raise self._failure()

    def _exchange(self, parts: Sequence[bytes | memoryview]) -> bytes:
        """The next whole line, or nothing once the process has ended."""
        with self._deadline():
            with suppress(OSError):  # it has died; its exit status says more than the broken pipe
                self._input.writelines(parts)
                self._input.flush()
            if (line := self._output.readline()).endswith(b"\n"):
                self._answered = True
                return line
            self._process.wait()
            self._listener.join()
        return b""

    @contextmanager
    def _deadline(self) -> Iterator[None]:
        def give_up() -> None:
            self._hung = True
            self._kill()  # which also ends a blocked read or write

        timer = threading.Timer(self._patience_s, give_up)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def _kill(self) -> None:
        if sys.platform == "win32":
            self._process.kill()
        else:
            with suppress(ProcessLookupError, PermissionError):  # already gone; macOS raises the second
                os.killpg(self._process.pid, signal.SIGKILL)

    def _keep_last_complaint(self) -> None:
        while line := self._errors.readline():
            self._complaint = line.strip()[:_QUOTED_BYTES] or self._complaint

    def _failure(self) -> RehabscopeError:
        subject, status = f"The {self._backend} back end", self._process.returncode
        if self._hung:
            return TimedOut(
                f"{subject} gave no answer for {self._patience_s:g} s and was stopped. "
                "Try again on a less busy machine, or leave out --backend."
            )
        if status < 0:
            return RehabscopeError(
                f"{subject} was ended by signal {-status}. Check that it has enough memory, or leave out --backend."
            )
        cause = self._complaint.decode(errors="replace").rstrip(".") or f"exit status {status}"
        if self._answered:
            return RehabscopeError(f"{subject} stopped part of the way ({cause}). Try again, or leave out --backend.")
        return NotSetUp(
            f"{subject} failed to start ({cause}). Check its model file and what docs/pose-backends.md says it needs."
        )
