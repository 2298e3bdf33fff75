"""The scoring service over gRPC."""

from collections.abc import Iterator

import grpc

from rehabscope import wire
from rehabscope.rpc import streams
from rehabscope.services import Scoring
from rehabscope.v1 import scoring_pb2, scoring_pb2_grpc
from rehabscope.v1.scoring_pb2 import (
    DescribeRequest,
    DescribeResponse,
    RecogniseRequest,
    RecogniseResponse,
    ScoreOptions,
    ScoreRequest,
    ScoreResponse,
)


class ScoringServicer(scoring_pb2_grpc.ScoringServiceServicer):
    def __init__(self, scoring: Scoring) -> None:
        self._scoring = scoring

    def add_to(self, server: grpc.Server) -> str:
        scoring_pb2_grpc.add_ScoringServiceServicer_to_server(self, server)
        return str(scoring_pb2.DESCRIPTOR.services_by_name["ScoringService"].full_name)

    def Describe(self, request: DescribeRequest, context: grpc.ServicerContext) -> DescribeResponse:
        return DescribeResponse(catalogue=self._scoring.describe())

    def Recognise(self, requests: Iterator[RecogniseRequest], context: grpc.ServicerContext) -> RecogniseResponse:
        kinematics = wire.decode_kinematics(streams.join(request.chunk for request in requests))
        return RecogniseResponse(spans=self._scoring.recognise(kinematics))

    def Score(self, requests: Iterator[ScoreRequest], context: grpc.ServicerContext) -> ScoreResponse:
        options = streams.options_of(requests, ScoreOptions)
        visit = wire.decode_visit(streams.join(streams.chunks_of(requests)))
        return ScoreResponse(findings=self._scoring.score(visit, options.models))
