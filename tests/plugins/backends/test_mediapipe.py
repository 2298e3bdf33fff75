import json
from itertools import count

import numpy as np
import pytest

from rehabscope.errors import NotSetUp
from rehabscope_backends.mediapipe.backend import ENVIRONMENT, MediaPipe

BACKEND = MediaPipe()
BLACK = np.zeros((40, 100, 3), np.uint8)

# Sees as many people as the first pixel's red value. Their positions tell what it was given, and by whom.
IMITATION = """
import contextlib, os
from types import SimpleNamespace as Bag

def detect(picture, time_ms):
    print("chatter from the library", flush=True)
    flat = [Bag(x=point / 100, y=0.5, visibility=0.75, presence=point / 32) for point in range(33)]
    solid = [Bag(x=time_ms, y=int(picture[-1, -1, 2]), z=os.getpid())] * 33
    return Bag(pose_landmarks=[flat] * picture[0, 0, 0], pose_world_landmarks=[solid] * picture[0, 0, 0])

Image, ImageFormat = lambda _, picture: picture, Bag(SRGB=1)
landmarker = Bag(create_from_options=lambda _: contextlib.nullcontext(Bag(detect_for_video=detect)))
vision = Bag(PoseLandmarkerOptions=Bag, RunningMode=Bag(VIDEO=1), PoseLandmarker=landmarker)
tasks = Bag(BaseOptions=Bag, vision=vision)
"""


def joint(values, name):
    return values[..., BACKEND.joints.index(name), :]


class TestWithAnImitation:
    @pytest.fixture(autouse=True)
    def imitation(self, stand_in, monkeypatch):
        stand_in("mediapipe", "0.10.33", __init__=IMITATION)
        monkeypatch.setenv("REHABSCOPE_MEDIAPIPE_BUNDLE", __file__)

    def test_points_become_named_pixels_with_the_lower_confidence(self):
        nobody, (person, _) = BACKEND.estimate([(0.0, BLACK), (0.1, BLACK + 2)])
        assert nobody == []
        assert joint(person.pixels, "left_shoulder") == pytest.approx([11, 20])
        assert joint(person.pixels, "right_ankle") == pytest.approx([28, 20])
        confidence = dict(zip(BACKEND.joints, person.confidence, strict=True))
        assert (confidence["left_shoulder"], confidence["right_ankle"]) == (11 / 32, 0.75)

    def test_times_are_real_and_rise_by_at_least_a_millisecond(self):
        found = BACKEND.estimate((time_s, BLACK + 1) for time_s in (-0.02, 0.0001, 0.0002, 0.5, 600.0334))
        assert [person.positions[0, 0] for (person,) in found] == [0, 1, 2, 500, 600033]

    def test_a_picture_turned_without_a_copy_arrives_as_it_looks(self):
        picture = BLACK + 1
        picture[-1, 0, 2] = 77  # which a quarter turn takes to the last pixel
        [[person]] = BACKEND.estimate([(0.0, np.rot90(picture))])
        assert person.positions[0, 1] == 77
        assert joint(person.pixels, "left_shoulder") == pytest.approx([0.11 * 40, 50])

    def test_it_reads_no_frame_ahead_and_closing_ends_the_worker(self, ends):
        times = count()
        found = BACKEND.estimate((time_s, BLACK + 1) for time_s in times)
        [person] = next(found)
        found.close()
        assert next(times) == 1
        assert ends(int(person.positions[0, 2]))

    def test_an_error_in_decoding_passes_through_and_ends_the_worker(self, ends):
        def frames():
            yield 0.0, BLACK + 1
            raise OSError("cut short")

        found = BACKEND.estimate(frames())
        [person] = next(found)
        with pytest.raises(OSError, match="cut short"):
            next(found)
        assert ends(int(person.positions[0, 2]))

    def test_a_version_that_reports_usage_is_refused_before_it_is_imported(self, stand_in, tmp_path):
        stand_in("mediapipe", "0.10.35", __init__=f"open({str(tmp_path / 'imported')!r}, 'w')")
        with pytest.raises(NotSetUp, match=r"0\.10\.35.*report usage.*mediapipe==0\.10\.33"):
            next(BACKEND.estimate([(0.0, BLACK)]))
        assert not (tmp_path / "imported").exists()

    def test_without_a_bundle_it_asks_to_be_prepared(self, monkeypatch):
        monkeypatch.delenv("REHABSCOPE_MEDIAPIPE_BUNDLE")
        with pytest.raises(NotSetUp, match="rehabscope prepare --backend mediapipe"):
            next(BACKEND.estimate([(0.0, BLACK)]))


def flexion(first, middle, last):
    upper, lower = middle - first, last - middle
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(upper, lower), axis=-1), (upper * lower).sum(-1)))


class TestWithTheRealPackage:
    @pytest.fixture(autouse=True)
    def package(self, prepared):
        prepared(ENVIRONMENT)

    def test_the_right_knee_follows_motion_capture(self, clip, unpacked):
        times = np.array([time_s for time_s, _ in clip("squat_oblique", 300, 4)])
        positions = np.array([person.positions for (person,) in BACKEND.estimate(clip("squat_oblique", 300, 4))])
        seen = flexion(*(joint(positions, f"right_{name}") for name in ("hip", "knee", "ankle")))
        mocap = json.loads((unpacked("ground_truth") / "squat_mocap.json").read_text())
        true = flexion(*(np.array(mocap["bodies"][f"{name}_r"]["translation"]) for name in ("femur", "tibia", "talus")))
        assert np.ptp(seen) > 70
        assert np.abs(seen - np.interp(times - 0.01, mocap["time"], true)).mean() < 10

    def test_sides_and_axes_are_the_persons_and_the_cameras(self, clip):
        [(_, picture)] = clip("curl_front", 1)
        [[person]] = BACKEND.estimate([(0.0, picture[:, :-3])])  # an odd width, so rows are not aligned
        assert joint(person.pixels, "left_shoulder") == pytest.approx([323, 231], abs=15)
        assert joint(person.pixels, "right_shoulder") == pytest.approx([193, 226], abs=15)
        x, y, z = joint(person.positions, "left_shoulder")
        assert (x, y) == pytest.approx((0.16, -0.48), abs=0.06)
        assert joint(person.positions, "nose")[2] < z

    def test_it_finds_more_than_one_person(self, clip):
        assert max(map(len, BACKEND.estimate(clip("two_people_and_bystander", step=2)))) >= 2

    def test_an_empty_picture_has_nobody(self):
        assert list(BACKEND.estimate([(0.0, BLACK)])) == [[]]

    def test_a_file_that_is_no_bundle_is_a_setup_error(self, monkeypatch):
        monkeypatch.setenv("REHABSCOPE_MEDIAPIPE_BUNDLE", __file__)
        with pytest.raises(NotSetUp, match=r"failed to start.*zip"):
            next(BACKEND.estimate([(0.0, BLACK)]))
