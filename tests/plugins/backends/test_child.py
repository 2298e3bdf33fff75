import sys
import time
from pathlib import Path

import pytest

from rehabscope.errors import NotSetUp, RehabscopeError, TimedOut
from rehabscope_backends.child import Child

MORE_THAN_A_PIPE_HOLDS = bytes(4 * 2**20)


def running(source, **options):
    return Child("trial", Path(sys.executable), ["-u", "-c", f"import os, subprocess, sys, time\n{source}"], **options)


def test_a_flood_of_warnings_does_not_block_the_answer():
    with running("sys.stderr.write('warning\\n' * 200_000); print(input().upper())") as child:
        assert child.ask(b"kn", b"ee\n") == b"KNEE\n"


def test_failure_at_the_start_quotes_the_cause():
    with running("import absent_library") as child, pytest.raises(NotSetUp, match=r"failed to start.*absent_library"):
        child.ask(MORE_THAN_A_PIPE_HOLDS)


def test_failure_after_an_answer_is_not_blamed_on_the_installation():
    with running("print(1); print('[half a line', end=''); sys.exit(3)") as child:
        assert child.ask() == b"1\n"
        with pytest.raises(RehabscopeError, match=r"part of the way \(exit status 3\)") as caught:
            child.ask()
    assert caught.value.reason == "INTERNAL"


def test_a_killed_child_points_to_memory():
    with running("os.kill(os.getpid(), 9)") as child, pytest.raises(RehabscopeError, match=r"signal 9.*memory"):
        child.finish()


@pytest.mark.parametrize(
    ("source", "sent"),
    [("", b""), ("", MORE_THAN_A_PIPE_HOLDS), ("os.close(1)", b"")],
    ids=["silent", "not reading", "output closed"],
)
def test_a_hanging_child_times_out(source, sent):
    with running(f"{source}\ntime.sleep(60)", patience_s=0.3) as child, pytest.raises(TimedOut, match=r"for 0\.3 s"):
        child.ask(sent)


def test_neither_steady_progress_nor_a_slow_caller_is_a_hang():
    with running("print(input())\nfor _ in range(13): time.sleep(0.2); print()", patience_s=1) as child:
        assert child.ask(b"ready\n") == b"ready\n"
        time.sleep(1.2)
        child.finish()


def test_leaving_ends_the_child_and_its_own_children(ends):
    source = "print(os.getpid(), subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(60)']).pid); input()"
    with running(source) as child:
        pids = child.ask().split()
    assert [ends(int(pid)) for pid in pids] == [True, True]


def test_our_python_path_does_not_reach_the_child(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with running(f"print({str(tmp_path)!r} in sys.path)") as child:
        assert child.ask() == b"False\n"


def test_a_file_that_is_no_program_is_a_setup_error():
    with pytest.raises(NotSetUp, match="could not be started"):
        Child("trial", Path(__file__), [])
