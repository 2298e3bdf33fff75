"""What a therapist opens, in a real Chromium: the report and the overlay."""

import json
import os
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from rehabscope import v1
from rehabscope.motion import Kinematics, Visit
from rehabscope.testkit import Camera, film, simulate
from rehabscope_gateway.report import render
from rehabscope_pose.overlay import render_overlay
from rehabscope_pose.video import open_video

QUIET = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
FLAGS = [*QUIET.split(), "--disable-component-update", "--disable-sync", "--no-proxy-server"]
CAMERA = Camera(width_px=480, height_px=270)
MOTION = simulate("arm_curl", repetitions=1, rate_hz=10, period_s=1)
ERRORS = dict.fromkeys(MOTION.angles, np.full(len(MOTION.times), 5.0))
KINEMATICS = Kinematics(MOTION.track(CAMERA), MOTION.angles, ERRORS, np.zeros(len(MOTION.times)))
CURL = v1.Set(exercise={"name": "Arm curl", "angles": ["elbow_flexion"]}, end_s=MOTION.times[-1])


@pytest.fixture
def chromium(program, tmp_path):
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [program("chromium"), *FLAGS, *as_root, f"--user-data-dir={tmp_path / 'profile'}"]
    return lambda *arguments: subprocess.run([*command, *arguments], check=True, capture_output=True, timeout=90)


@pytest.fixture
def evaluate(chromium, tmp_path):
    """Runs the body of an async function in a page that is served beside the files in `tmp_path`."""
    answers, answered = [], threading.Event()

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/hold":  # Chromium leaves once the page has loaded
                answered.wait(60)
            super().do_GET()

        def do_POST(self):
            answers.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            answered.set()
            self.send_response(204)
            self.end_headers()

    def run(script):
        send = "answer => fetch('/', {method: 'POST', body: JSON.stringify(answer)})"
        page = f"<body><img src=/hold><script>(async () => {{{script}}})().catch(String).then({send})</script>"
        (tmp_path / "index.html").write_text(page)
        with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                chromium("--dump-dom", f"http://127.0.0.1:{server.server_port}/")
            finally:
                server.shutdown()
        return answers[0]

    return run


@pytest.fixture
def report(tmp_path):
    long = "Unbroken_" * 12
    exhibits = [
        {"body_map": {"joints": [{"name": long, "note": long}]}},
        {"curve": {"x": [0, 1e6], "lines": [{"label": long, "y": [0, 1e4]}]}},
        {"table": {"columns": [long] * 8, "rows": [{"cells": [long] * 8}]}},
        {"table": {"columns": [long] * 4, "rows": [{"cells": [long] * 4}]}},
        {"form": {"items": [{"section": long, "name": long, "maximum": 2}]}},
    ]
    details = [{"code": long, "repetition": n, "label": long, "evidence": f"Detail {n}."} for n in range(1, 20)]
    findings = [{"value": 50, "range": {"high": 50}, "headline": True, "exhibits": exhibits}, {"label": long}, *details]
    assessment = v1.Assessment(patient=long, recordings=[{"name": long, "sets": [CURL]}], findings=findings)
    speed = {"code": "peak_speed", "angle": "elbow_flexion", "value": 1234, "unit": "deg/s", "uncertainty": 120}
    for side in ("left", "right"):
        assessment.recordings[0].sets[0].repetitions.add(side=side, number=1, start_s=1, end_s=2, measures=[speed])
    path = tmp_path / "report.html"
    path.write_text(render(Visit(assessment, (KINEMATICS,))), "utf-8")
    return path


def test_report_is_styled_fetches_nothing_and_fits_every_width(report, evaluate):
    seen = evaluate("""
        const frame = Object.assign(document.createElement('iframe'), {src: 'report.html'});
        await new Promise(loaded => { frame.onload = loaded; document.body.append(frame) });
        const page = frame.contentDocument.documentElement;
        const overflowAt = px => { frame.width = px; return page.scrollWidth - page.clientWidth };
        return {
            overflow: [320, 390, 740, 1280].map(overflowAt),
            dashes: ['left', 'right'].map(s => getComputedStyle(page.querySelector('.line.' + s)).strokeDasharray),
            fetched: frame.contentWindow.performance.getEntriesByType('resource').length,
        };
    """)
    assert seen == {"overflow": [0, 0, 0, 0], "dashes": ["none", "5px, 4px"], "fetched": 0}


def test_printing_unfolds_long_lists(report, chromium, program, tmp_path):
    chromium(f"--print-to-pdf={tmp_path / 'report.pdf'}", report.as_uri())
    text = subprocess.check_output([program("pdftotext"), tmp_path / "report.pdf", "-"], text=True)
    assert "Detail 19." in text
    assert "medical device" in text


def test_overlay_plays_to_its_end(evaluate, tmp_path):
    with open_video(film(tmp_path / "source.mp4", MOTION, camera=CAMERA)) as video:
        render_overlay(video, KINEMATICS, [CURL], True, tmp_path / "overlay.mp4")
    seen = evaluate("""
        const video = Object.assign(document.createElement('video'), {src: 'overlay.mp4', muted: true});
        document.body.append(video);
        video.playbackRate = 4;
        await video.play();
        await new Promise((ended, failed) => { video.onended = ended; video.onerror = failed });
        return [video.videoWidth, video.videoHeight, video.currentTime];
    """)
    assert seen == [480, 270, pytest.approx(MOTION.times[-1], abs=0.15)]
