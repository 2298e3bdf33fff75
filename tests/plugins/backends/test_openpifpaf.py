import json
import os
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import numpy as np
import pytest

from rehabscope.errors import NotSetUp, RehabscopeError, TimedOut
from rehabscope_backends.openpifpaf import ENVIRONMENT, OpenPifPaf

BACKEND = OpenPifPaf(batch_frames=3)

# Sees one person, at a height equal to the first pixel's red value, and records how it was called beside the
# checkpoint. The checkpoint's text is a line of Python to run after each picture.
IMITATION = """
import json, os, sys, time
from pathlib import Path

checkpoint = next(Path(word.split("=", 1)[1]) for word in sys.argv if word.startswith("--checkpoint="))
with checkpoint.with_name("calls").open("a") as calls:
    print(json.dumps({"on_disk": len(os.listdir()), "mode": os.stat(".").st_mode & 0o777}), file=calls)
for name in (word for word in sys.argv[1:] if not word.startswith("--")):
    header, pixels = Path(name).read_bytes().split(b"\\n", 1)
    points = [int(header.split()[1]) - 1, pixels[0], 0.75] * 16 + [0, -3, 0]
    print(name, flush=True)
    exec(checkpoint.read_text())
    Path(name + ".predictions.json").write_text(json.dumps([{"keypoints": points}]))
"""

# Runs in OpenPifPaf's environment. Nothing is trained: the weights are set so that every joint of one person lies on
# a red dot. The network samples every 16th pixel, and the 5×5 cells round a red one all point to it.
WRITE_DOT_FINDER = """
import sys, torch, openpifpaf
from torch import nn

base = nn.Sequential(nn.AvgPool2d(1, 16), nn.Threshold(1.5, 0), nn.Hardtanh(0, 1))
base.stride, heads = 16, []
for meta in openpifpaf.DATAMODULES["cocokp"]().head_metas:
    head = openpifpaf.network.heads.CompositeField4(meta, 3, kernel_size=5, padding=2)
    weight = head.conv.weight.data.zero_().view(meta.n_fields, -1, 3, 5, 5)[:, :, 0]
    bias = head.conv.bias.data.zero_().view(meta.n_fields, -1)
    weight[:, 1], bias[:, 1] = 20, -10
    for vector in range(meta.n_vectors):
        weight[:, 2 + 2 * vector], weight[:, 3 + 2 * vector] = torch.arange(-2, 3), torch.arange(-2, 3)[:, None]
    heads.append(head)
torch.save({"model": openpifpaf.network.nets.Shell(base, heads), "epoch": 0}, sys.argv[1])
"""


def red(level, height=30, width=40):
    return 0.0, np.full((height, width, 3), (level, 0, 0), np.uint8)


class TestWithAnImitation:
    @pytest.fixture(autouse=True)
    def checkpoint(self, stand_in, tmp_path, monkeypatch):
        stand_in("openpifpaf", "0.13.11", predict=IMITATION)
        monkeypatch.chdir(tmp_path)
        monkeypatch.setenv("REHABSCOPE_OPENPIFPAF_CHECKPOINT", "resnet50")  # a file, though named like a download
        (tmp_path / "resnet50").touch()
        return tmp_path / "resnet50"

    @pytest.fixture(autouse=True)
    def leaves_no_frames(self, tmp_path, monkeypatch):
        (scratch := tmp_path / "scratch").mkdir()
        monkeypatch.setattr(tempfile, "tempdir", str(scratch))
        yield
        assert list(scratch.iterdir()) == []

    def test_frames_keep_their_order_through_small_private_batches(self):
        found = BACKEND.estimate([red(level) for level in range(7)])
        assert [person.pixels[0].tolist() for (person,) in found] == [[39.5, level + 0.5] for level in range(7)]
        calls = [json.loads(line) for line in Path("calls").read_text().splitlines()]
        assert calls == [{"on_disk": frames, "mode": 0o700} for frames in (3, 3, 1)]

    def test_points_from_a_shrunken_picture_return_to_full_size(self):
        [[person]] = BACKEND.estimate([red(100, 1000, 1282)])
        assert person.pixels[0].tolist() == [1281, 201]

    def test_a_joint_that_was_not_found_is_missing(self):
        [[person]] = BACKEND.estimate([red(1)])
        assert np.isnan(person.pixels[BACKEND.joints.index("right_ankle")]).all()
        assert person.confidence.tolist() == [0.75] * 16 + [0]

    def test_it_reads_one_batch_ahead_and_can_be_closed(self):
        levels = count()
        found = BACKEND.estimate(map(red, levels))
        next(found)
        found.close()
        assert next(levels) == 3

    @pytest.mark.parametrize(
        ("fault", "error", "message"),
        [
            ("raise MemoryError", RehabscopeError, "part of the way .MemoryError"),
            ("time.sleep(60)", TimedOut, "no answer for 1 s"),
            ("points = [1] * 133 * 3", NotSetUp, "17 body points"),
        ],
    )
    def test_a_fault_in_the_program_is_named(self, checkpoint, fault, error, message):
        checkpoint.write_text(fault)
        with pytest.raises(error, match=message):
            next(OpenPifPaf(patience_s=1).estimate([red(1)]))

    @pytest.mark.parametrize("value", ["", "shufflenetv2k16", "http://localhost/model.pkl"])
    def test_it_is_not_run_with_a_checkpoint_that_it_would_download(self, monkeypatch, value):
        monkeypatch.setenv("REHABSCOPE_OPENPIFPAF_CHECKPOINT", value)
        with pytest.raises(NotSetUp, match="REHABSCOPE_OPENPIFPAF_CHECKPOINT"):
            next(BACKEND.estimate([red(1)]))
        assert not Path("calls").exists()


@pytest.mark.skipif(
    not os.environ.get("REHABSCOPE_TEST_OPENPIFPAF"),
    reason="OpenPifPaf takes minutes to build: prepare it and set REHABSCOPE_TEST_OPENPIFPAF=1",
)
def test_the_real_program_finds_a_dot_painted_on_a_clip(prepared, clip, tmp_path, monkeypatch):
    checkpoint = tmp_path / "dot_finder.pkl"
    subprocess.run([prepared(ENVIRONMENT), "-I", "-c", WRITE_DOT_FINDER, checkpoint], check=True)
    monkeypatch.setenv("REHABSCOPE_OPENPIFPAF_CHECKPOINT", str(checkpoint))
    frames = [(time_s, picture // 2) for time_s, picture in clip("squat_oblique", 3)]  # too dark to pass for the dot
    dots = [(312, 640), (599, 192)]  # on sampled pixels, once shrunk to 361×641 and padded by 4 on the left
    for (_, picture), (x, y) in zip(frames[1:], dots, strict=True):
        picture[y - 8 : y + 8, x - 8 : x + 8] = (255, 0, 0)

    nobody, *found = BACKEND.estimate(frames)

    assert nobody == []
    for (person,), dot in zip(found, dots, strict=True):
        assert person.pixels == pytest.approx(np.tile(dot, (17, 1)), abs=1)
        assert person.confidence.min() > 0.5
