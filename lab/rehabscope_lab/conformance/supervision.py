"""Runs the checks in a child process, so that a plugin which hangs or crashes is reported like any other."""

import json
import os
import queue
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Generator
from contextlib import closing, suppress
from typing import IO, Any

from rehabscope.errors import BadRequest, NotSetUp
from rehabscope.plugin import installed_entries
from rehabscope_lab.conformance.outcome import DETERMINISM, LOADING, TIME, Outcome, Remark

TIMEOUT_S = 25.0
"""What the scoring service allows a vendor's model, unless its operator says otherwise."""

_OWN_WORK_S = 300.0  # between two calls to a plugin: far more than simulating and measuring take


def check(*names: str, timeout_s: float = TIMEOUT_S) -> Outcome:
    """Check installed plugins, each by the name of its entry point. No call to one may take over `timeout_s`."""
    installed = sorted({entry.name for entry in installed_entries()})
    if unknown := [name for name in names or [""] if name not in installed]:
        raise BadRequest(
            f"No plugin named {unknown[0]!r} is installed. Install its package with pip, "
            f"or name one of: {', '.join(installed)}."
        )
    if not 0 < timeout_s <= _OWN_WORK_S:
        raise BadRequest(f"The time limit must be above 0 and at most {_OWN_WORK_S:g} seconds.")
    outcome = Outcome()
    answers = _run(outcome, {"plugins": names, "again": None}, timeout_s, hash_seed=1)
    if again := {subject: answer["setting"] for subject, answer in answers.items()}:
        repeated = _run(Outcome(), {"plugins": names, "again": again}, timeout_s, hash_seed=2)
        text = "Another process gives other findings. Fix every seed, and sort sets before going through them."
        outcome.faults += [Remark(each, DETERMINISM, text) for each in answers if repeated.get(each) != answers[each]]
    return outcome


def _run(outcome: Outcome, task: dict[str, Any], timeout_s: float, hash_seed: int) -> dict[str, dict[str, Any]]:
    """Adds to the outcome, and returns what each model answered. After a loss, a new child does what is left."""
    answers: dict[str, dict[str, Any]] = {}
    over: list[str] = []
    while True:
        with closing(_messages(task | {"over": over}, timeout_s, hash_seed)) as messages:
            for message in messages:
                kind, subject = message.pop("kind"), message.pop("subject")
                if kind == "end":
                    return answers
                _note(outcome, kind, subject, message)
                if kind == "answer":
                    answers[subject] = message
                elif kind in ("done", "lost"):
                    over.append(subject)
                if kind == "lost":
                    answers.pop(subject, None)
                    if message["during"] == LOADING:
                        return {}


def _note(outcome: Outcome, kind: str, subject: str, message: dict[str, Any]) -> None:
    if kind == "leave":
        outcome.slowest_s[subject] = max(message["seconds"], outcome.slowest_s.get(subject, 0))
    elif kind in ("checked", "lost") and message["check"] not in outcome.checks.setdefault(subject, []):
        outcome.checks[subject].append(message["check"])
    if "text" in message:
        remark = Remark(subject, message["check"], message["text"])
        remarks = outcome.untried if kind == "untried" else outcome.faults
        if remark not in remarks:
            remarks.append(remark)


def _messages(task: dict[str, Any], timeout_s: float, hash_seed: int) -> Generator[dict[str, Any]]:
    """One child's messages. If it hangs or dies in a plugin's code, the last is of the kind "lost"."""
    lines = queue.SimpleQueue[bytes]()
    with tempfile.TemporaryFile() as printed:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.examination", json.dumps(task)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=printed,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONHASHSEED": str(hash_seed)},
            start_new_session=True,  # so that whatever a plugin starts can be ended with it
        )
        threading.Thread(target=_forward, args=(child.stdout, lines), daemon=True).start()
        call, hung = None, False
        try:
            while line := lines.get(timeout=timeout_s if call else _OWN_WORK_S):
                message = json.loads(line)
                call = {"enter": dict(message), "leave": None}.get(message["kind"], call)
                yield message
        except queue.Empty:
            hung = True
        finally:
            _end(child)
        if not call:
            printed.seek(0)
            last = printed.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise NotSetUp(f"The kit itself stopped ({last or 'without a word'}). Report that to rehabscope.")
    if hung:
        check, problem = TIME, f"It had not answered after {timeout_s:g} s."
    else:
        check, problem = call["check"], f"It ended the whole process (status {child.returncode})."
    text = f"Given {call['given']}: {problem} Its other checks were not made."
    yield {"kind": "lost", "subject": call["subject"], "during": call["check"], "check": check, "text": text}


def _forward(pipe: IO[bytes], lines: queue.SimpleQueue[bytes]) -> None:
    with pipe:
        for line in pipe:
            lines.put(line)
    lines.put(b"")


def _end(child: subprocess.Popen[bytes]) -> None:
    if os.name == "posix":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
    child.kill()
    child.wait()
