"""The gateway over gRPC. It keeps nothing: a call's files are deleted when it ends."""

from collections.abc import Iterator
from pathlib import Path

import grpc

from rehabscope.assessor import Assessor, Input, about_recording
from rehabscope.errors import BadRequest
from rehabscope.rpc import streams
from rehabscope.rpc.calls import watched
from rehabscope.v1 import AssessOptions, Catalogue, gateway_pb2, gateway_pb2_grpc
from rehabscope.v1.gateway_pb2 import (
    AssessRequest,
    AssessResponse,
    FileChunk,
    GetCatalogueRequest,
    GetCatalogueResponse,
)
from rehabscope_gateway.checks import check_options, check_recording, check_recording_count


class GatewayServicer(gateway_pb2_grpc.GatewayServiceServicer):
    def __init__(self, assessor: Assessor) -> None:
        self._assessor = assessor

    def add_to(self, server: grpc.Server) -> str:
        gateway_pb2_grpc.add_GatewayServiceServicer_to_server(self, server)
        return str(gateway_pb2.DESCRIPTOR.services_by_name["GatewayService"].full_name)

    def GetCatalogue(self, request: GetCatalogueRequest, context: grpc.ServicerContext) -> GetCatalogueResponse:
        return GetCatalogueResponse(catalogue=self._assessor.catalogue())

    def Assess(self, requests: Iterator[AssessRequest], context: grpc.ServicerContext) -> Iterator[AssessResponse]:
        options, catalogue = streams.options_of(requests, AssessOptions), self._assessor.catalogue()
        check_options(options, catalogue)
        with streams.scratch() as folder:
            inputs, out = _receive(requests, catalogue, folder), folder / "out"
            assessment = yield from watched(
                lambda on_progress: self._assessor.assess_visit(inputs, options, out, on_progress),
                context,
                lambda progress: AssessResponse(progress=progress),
            )
            yield AssessResponse(assessment=assessment)
            for file in sorted(out.iterdir()):
                yield from (AssessResponse(file=FileChunk(name=file.name, data=data)) for data in streams.read(file))


def _receive(requests: Iterator[AssessRequest], catalogue: Catalogue, folder: Path) -> list[Input]:
    """Save the recordings. A wrong option is refused before its file is sent."""
    inputs: list[Input] = []
    upload = None
    for request in requests:
        if request.HasField("recording"):
            check_recording_count(number := len(inputs) + 1)
            with about_recording(number):
                check_recording(request.recording, catalogue)
            upload = streams.Upload(folder, number, request.recording.name)
            inputs.append(Input(upload.path, request.recording))
        elif upload and request.HasField("chunk"):
            with about_recording(len(inputs)):
                upload.extend([request.chunk])
        else:
            raise BadRequest("Send the options once, then for each recording its description and its chunks.")
    return inputs
