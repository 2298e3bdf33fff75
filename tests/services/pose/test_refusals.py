"""Bad input gets one clear line, soon, and touches nothing else."""

import socket
import time

import av
import numpy as np
import pytest

from rehabscope import limits
from rehabscope.errors import BadRequest, NothingToMeasure, OverLimit, UnreadableInput
from rehabscope.plugin import Plugins
from rehabscope.v1 import TrackOptions
from rehabscope_pose.service import PoseService

QUICKLY_S = 2
BLACK = np.zeros((16, 16, 3), np.uint8)
PLAYLISTS = {
    "hls": "#EXTM3U\n#EXT-X-TARGETDURATION:7\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:7,\n{}\n#EXT-X-ENDLIST\n",
    "concat": "ffconcat version 1.0\nfile '{}'\n",
}


@pytest.fixture
def refused(monkeypatch):
    """Asserts that a file is refused quickly, before any network is loaded."""
    monkeypatch.setattr(PoseService, "load", lambda *_: pytest.fail("the networks were loaded"))

    def check(path, error, words, **options):
        started = time.process_time()
        with pytest.raises(error, match=words) as caught:
            PoseService(Plugins()).track(path, TrackOptions(**options))
        assert time.process_time() - started < QUICKLY_S
        assert path.name not in str(caught.value)

    return check


def test_missing_empty_and_other_files_are_named_as_such(refused, tmp_path):
    path = tmp_path / "jane_doe.mp4"
    refused(path, UnreadableInput, "no such file")
    path.touch()
    refused(path, UnreadableInput, "empty")
    path.write_bytes(np.random.default_rng(0).bytes(100_000))
    refused(path, UnreadableInput, "not a video")


def test_mp4_cut_before_its_index_says_so(raises, refused, tmp_path):
    (path := tmp_path / "cut.mp4").write_bytes(raises.path.read_bytes()[:20_000])
    refused(path, UnreadableInput, "not copied or saved to its end")


def test_sound_alone_is_no_video(refused, tmp_path):
    with av.open(path := tmp_path / "sound.mp4", "w") as container:
        stream = container.add_stream("aac", 8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        container.mux([*stream.encode(silence), *stream.encode()])
    refused(path, UnreadableInput, "no moving pictures")


@pytest.mark.parametrize("ending", ["mp4", "m3u8", "ffconcat"])
@pytest.mark.parametrize("kind", PLAYLISTS)
def test_playlist_opens_no_other_file(kind, ending, raises, refused, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.mp4").write_bytes(raises.path.read_bytes())
    (path := tmp_path / f"list.{ending}").write_text(PLAYLISTS[kind].format("other.mp4"))
    refused(path, UnreadableInput, "not a video")


@pytest.mark.parametrize("kind", PLAYLISTS)
def test_playlist_opens_no_address(kind, refused, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as own_server:
        own_server.setblocking(False)
        address = f"http://127.0.0.1:{own_server.getsockname()[1]}/clip.mp4"
        (path := tmp_path / "list.mp4").write_text(PLAYLISTS[kind].format(address))
        refused(path, UnreadableInput, "not a video")
        with pytest.raises(BlockingIOError):
            own_server.accept()


def test_file_over_the_size_limit(refused, tmp_path):
    with (path := tmp_path / "large.mp4").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)  # sparse
    refused(path, OverLimit, "8 GiB")


@pytest.mark.parametrize("ending", ["mp4", "mkv"])
def test_video_over_the_length_limit(ending, write_video, refused, tmp_path):
    refused(write_video(tmp_path / f"long.{ending}", [BLACK] * 3, times=[0, 2000, 4000]), OverLimit, "60 minutes")


def test_video_that_hides_its_length_is_stopped_at_the_limit(write_video, pose_service, tmp_path):
    path = write_video(tmp_path / "live.mkv", [BLACK] * 4, times=[0, 1, 2000, 4000], live="1")
    with pytest.raises(OverLimit, match="60 minutes"):
        pose_service.track(path, TrackOptions())


@pytest.mark.parametrize(
    ("ending", "codec", "error"),
    [("mp4", "libx264", OverLimit), ("avi", "mjpeg", UnreadableInput)],  # this decoder refuses without giving the size
)
def test_picture_over_the_limit(ending, codec, error, write_video, refused, tmp_path):
    path = write_video(tmp_path / f"huge.{ending}", [np.zeros((4400, 8192, 3), np.uint8)], codec=codec)
    refused(path, error, "larger than the limit of 8K")


@pytest.mark.parametrize("rate_hz", [-1, np.nan, np.inf])
def test_impossible_sampling_rate(rate_hz, raises, refused):
    refused(raises.path, BadRequest, "sampling rate", sample_rate_hz=rate_hz)


def test_unknown_back_end_lists_the_known(raises, refused):
    refused(raises.path, BadRequest, "Use one of: blazepose", backend="posenet")


@pytest.mark.parametrize("hands", [False, True])
@pytest.mark.parametrize("name", ["no_person_stray_hand", "browser_no_duration_no_person"])
def test_real_clip_with_nobody_in_it(name, hands, tracked):
    with pytest.raises(NothingToMeasure, match="Nobody was found"):
        tracked(name, 2 if hands else 15, hands)
