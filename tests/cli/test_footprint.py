"""What an assessment asks of the machine: no network, and little memory."""

import os
import subprocess
import sys

RAISE = ("--exercise", "shoulder_abduction")
PEAK = """
import resource, subprocess, sys
subprocess.check_output(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def test_an_assessment_opens_no_network_socket(program, command, rehabscope, raise_video, tmp_path):
    """strace also sees what native libraries, threads and child processes try."""
    rehabscope("prepare")
    words = [command, "assess", raise_video, *RAISE, "--export", "overlay", "--out", "out"]
    environment = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name and name != "CI"}

    def traced(words):
        strace = [program("strace"), "-f", "--seccomp-bpf", "-e", "trace=%network", "-o", "calls.txt"]
        subprocess.run([*strace, *words], cwd=tmp_path, env=environment, check=True, capture_output=True)
        return (tmp_path / "calls.txt").read_text()

    assert "AF_INET" in traced([sys.executable, "-c", "import socket; socket.socket()"])  # the check can fail
    assert "AF_INET" not in traced(words)
    assert (tmp_path / "out/report.html").is_file()


def test_ten_minutes_take_nearly_the_same_memory_as_ten_seconds(program, command, shared_data, tmp_path):
    ffmpeg, clip = [program("ffmpeg"), "-v", "error"], shared_data / "videos/lateral_raise_front.mp4"
    subprocess.run(
        [*ffmpeg, "-i", clip, "-t", "10", "-r", "15", "-an", "-preset", "ultrafast", "short.mp4"],
        cwd=tmp_path,
        check=True,
    )
    subprocess.run(
        [*ffmpeg, "-stream_loop", "59", "-i", "short.mp4", "-c", "copy", "long.mp4"], cwd=tmp_path, check=True
    )

    short, long = (
        int(subprocess.check_output([sys.executable, "-c", PEAK, command, "assess", name, *RAISE], cwd=tmp_path)) / 1024
        for name in ("short.mp4", "long.mp4")
    )

    assert short < 600
    assert long < 1.2 * short
