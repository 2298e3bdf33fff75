"""Writes the embedded stores of the installed release, and what its gateway answers, into an archive.

    python write.py format-1.tar.xz

format-1.tar.xz is from commit cbd6370. Never write one again: add another for a new format. The patient is simulated,
and the key opens only these stores.
"""

import base64
import hashlib
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path

from rehabscope import Client, formats
from rehabscope.assessor import Input
from rehabscope.errors import UnreadableInput
from rehabscope.testkit import Fault, examine
from rehabscope.v1 import AssessOptions, RecordingOptions


def packed(message):
    return base64.b64encode(message.SerializeToString()).decode()


def fill(client, scratch):
    motion = examine("fma_abduction_90", "left", Fault(range_scale=0.7), period_s=2, rate_hz=10)
    formats.write_tracks(scratch / "raise.csv", [motion.track()])
    (scratch / "notes.csv").write_text("not,keypoints\n")
    given = {"exercise": "fma_abduction_90", "side": "left", "recorded_at": {"seconds": 1_790_000_000}}
    good, bad = (
        client.submit([Input(scratch / name, RecordingOptions(name=name, **given))], AssessOptions(patient="P1")).id
        for name in ("raise.csv", "notes.csv")
    )
    item = next(finding.item for finding in client.wait(good).assessment.findings if finding.item)
    with suppress(UnreadableInput):
        client.wait(bad)
    client.call("ReviseAssessment", id=good, review={"examiner": "E1", "scores": [{"item": item, "score": 1}]})
    client.call("ReviseAssessment", id=good, confirm={})
    client.download(good, "angles.csv", scratch / "angles.csv")
    places = ((bad, 0), (good, 1), (good, 2), (good, 3))
    return {
        "records": [packed(client.call("GetAssessment", id=one, revision=number).record) for one, number in places],
        "events": list(map(packed, client.events())),
        "history": packed(client.history("P1")),
        "angles_sha256": hashlib.sha256((scratch / "angles.csv").read_bytes()).hexdigest(),
    }


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


with tempfile.TemporaryDirectory() as temporary:
    stores = Path(temporary) / "stores"
    settings = {"REHABSCOPE_DATA_DIR": str(stores), "REHABSCOPE_MEDIA_DAYS": "36500"}
    serve = [sys.executable, "-c", "from rehabscope_cli.main import main; main()", "serve", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True, env=os.environ | settings) as gateway:
        try:
            with Client(gateway.stdout.readline().split()[-1], key=(stores / "key").read_text().strip()) as client:
                answers = fill(client, Path(temporary))
        finally:
            gateway.terminate()
    (stores / "answers.json").write_text(json.dumps(answers))
    with tarfile.open(sys.argv[1], "x:xz") as archive:
        archive.add(stores, ".", filter=anonymous)
