"""Videos of any length, size and coding, made from a real recording played to and fro so that it has no cut."""

from fractions import Fraction
from pathlib import Path

import av

from references import video
from rehabscope.settings import cache_dir

RATE = 30
_ENCODERS = {
    "H.264": ("libx264", {"preset": "veryfast"}),
    "HEVC": ("libx265", {"preset": "ultrafast", "x265-params": "log-level=none"}),
    "VP9": ("libvpx-vp9", {"deadline": "realtime", "cpu-used": "8"}),
}
PHONE_MBIT_S = {480: 2, 720: 8, 1080: 16, 2160: 45}  # decoding costs more the more bits there are


def clip(source: str, seconds: int, short_side: int = 720, coding: str = "H.264", mbit_s: int = 0) -> Path:
    """It is kept in the cache. Without a bit rate, the quality is x264's usual one."""
    path = cache_dir() / "benchmarks" / "clips" / f"{source}-{seconds}s-{short_side}p-{coding}-{mbit_s}.mp4"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        _encode(video(source), unfinished := path.with_suffix(".part"), seconds, short_side, coding, mbit_s)
        unfinished.replace(path)
    return path


def _encode(source: Path, path: Path, seconds: int, short_side: int, coding: str, mbit_s: int) -> None:
    with av.open(source) as container:
        frames = [frame for frame in container.decode(video=0) if frame.pts is not None]
        frames = frames[:: round(float(container.streams.video[0].average_rate or RATE) / RATE)]
    size = (short_side, round(short_side * 8 / 9) * 2)
    width, height = size if frames[0].height > frames[0].width else size[::-1]
    cycle, (encoder, options) = (frames + frames[-2:0:-1])[: seconds * RATE], _ENCODERS[coding]
    with av.open(path, "w", format="mp4") as container:
        options = options | ({"b": f"{mbit_s}M"} if mbit_s else {"crf": "23"})
        stream = container.add_stream(encoder, RATE, options, width=width, height=height)
        assert isinstance(stream, av.VideoStream)
        packets = []
        for number, frame in enumerate(cycle):
            planes = frame.reformat(width, height, "yuv420p").to_ndarray()
            (fresh := av.VideoFrame.from_ndarray(planes, format="yuv420p")).pts = number
            packets += stream.encode(fresh)
        stored = [(bytes(p), p.pts or 0, p.dts or 0, p.is_keyframe) for p in [*packets, *stream.encode()]]
        for number in range(seconds * RATE):  # one cycle is encoded, and its packets are repeated
            turn, place = divmod(number, len(cycle))
            data, shown, decoded, key = stored[place]
            packet = av.Packet(data)
            packet.pts, packet.dts = shown + turn * len(cycle), decoded + turn * len(cycle)
            packet.stream, packet.time_base, packet.is_keyframe, packet.duration = stream, Fraction(1, RATE), key, 1
            container.mux(packet)
