"""The signal service over gRPC."""

from collections.abc import Iterator

import grpc

from rehabscope import wire
from rehabscope.rpc import streams
from rehabscope.services import Signal
from rehabscope.v1 import MeasureOptions, signal_pb2, signal_pb2_grpc
from rehabscope.v1.signal_pb2 import MeasureRequest, MeasureResponse, SegmentOptions, SegmentRequest, SegmentResponse


class SignalServicer(signal_pb2_grpc.SignalServiceServicer):
    def __init__(self, signal: Signal) -> None:
        self._signal = signal

    def add_to(self, server: grpc.Server) -> str:
        signal_pb2_grpc.add_SignalServiceServicer_to_server(self, server)
        return str(signal_pb2.DESCRIPTOR.services_by_name["SignalService"].full_name)

    def Measure(self, requests: Iterator[MeasureRequest], context: grpc.ServicerContext) -> Iterator[MeasureResponse]:
        options = streams.options_of(requests, MeasureOptions)
        kinematics = self._signal.measure(wire.decode_tracks(streams.join(streams.chunks_of(requests))), options)
        return (MeasureResponse(chunk=chunk) for chunk in streams.split(wire.encode_kinematics(kinematics)))

    def Segment(self, requests: Iterator[SegmentRequest], context: grpc.ServicerContext) -> SegmentResponse:
        options = streams.options_of(requests, SegmentOptions)
        kinematics = wire.decode_kinematics(streams.join(streams.chunks_of(requests)))
        return SegmentResponse(sets=self._signal.segment(kinematics, options.spans))
