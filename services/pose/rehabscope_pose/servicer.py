"""The pose service over gRPC."""

from collections.abc import Iterator
from itertools import chain

import grpc

from rehabscope import limits, wire
from rehabscope.rpc import streams
from rehabscope.rpc.calls import watched
from rehabscope.services import Pose
from rehabscope.v1 import TrackOptions, pose_pb2, pose_pb2_grpc
from rehabscope.v1.pose_pb2 import (
    FollowRequest,
    FollowResponse,
    RenderOverlayRequest,
    RenderOverlayResponse,
    TrackRequest,
    TrackResponse,
)


class PoseServicer(pose_pb2_grpc.PoseServiceServicer):
    def __init__(self, pose: Pose) -> None:
        self._pose = pose

    def add_to(self, server: grpc.Server) -> str:
        pose_pb2_grpc.add_PoseServiceServicer_to_server(self, server)
        return str(pose_pb2.DESCRIPTOR.services_by_name["PoseService"].full_name)

    def Track(self, requests: Iterator[TrackRequest], context: grpc.ServicerContext) -> Iterator[TrackResponse]:
        options = streams.options_of(requests, TrackOptions)
        with streams.scratch() as folder:
            upload = streams.Upload(folder, 1, options.suffix)
            upload.extend(streams.chunks_of(requests))
            tracks = yield from watched(
                lambda on_progress: self._pose.track(upload.path, options, on_progress),
                context,
                lambda progress: TrackResponse(progress=progress),
            )
        yield from (TrackResponse(chunk=chunk) for chunk in streams.split(wire.encode_tracks(tracks)))

    def Follow(self, requests: Iterator[FollowRequest], context: grpc.ServicerContext) -> Iterator[FollowResponse]:
        if (first := next(requests, None)) is not None:
            frames = (request.frame for request in chain([first], requests))
            yield from (FollowResponse(keypoints=each) for each in self._pose.follow(frames, first.hands))

    def RenderOverlay(
        self, requests: Iterator[RenderOverlayRequest], context: grpc.ServicerContext
    ) -> Iterator[RenderOverlayResponse]:
        options = streams.options_of(requests, pose_pb2.OverlayOptions)
        limits.check_size(options.overlay_bytes, limits.KEYPOINT_BYTES)
        chunks, opening = streams.chunks_of(requests), bytearray()
        while len(opening) < options.overlay_bytes and (chunk := next(chunks, None)) is not None:
            opening += chunk
        kinematics, sets = wire.decode_overlay(bytes(opening[: options.overlay_bytes]))
        with streams.scratch() as folder:
            video, out = streams.Upload(folder, 1, ""), folder / "overlay.mp4"
            video.extend([bytes(opening[options.overlay_bytes :])])
            video.extend(chunks)
            self._pose.render_overlay(video.path, kinematics, sets, options.blur_faces, out)
            yield from (RenderOverlayResponse(chunk=chunk) for chunk in streams.read(out))
