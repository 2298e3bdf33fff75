"""Calls a gateway."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

from rehabscope.assessor import Assessor, Input, about_recording
from rehabscope.errors import RehabscopeError
from rehabscope.files import check_input, staged
from rehabscope.rpc import streams
from rehabscope.rpc.calls import LONGEST_CALL_S
from rehabscope.rpc.connection import Connection
from rehabscope.services import OnProgress, ignore
from rehabscope.settings import ADDRESSES
from rehabscope.v1 import Assessment, AssessOptions, Catalogue
from rehabscope.v1.gateway_pb2 import AssessRequest, GetCatalogueRequest
from rehabscope.v1.gateway_pb2_grpc import GatewayServiceStub


class Client(Connection, Assessor):
    """`Client("127.0.0.1:50051").assess("curl.mp4", exercise="arm_curl", out="visit")`."""

    def __init__(self, address: str = ADDRESSES["gateway"], timeout_s: float = LONGEST_CALL_S) -> None:
        super().__init__("gateway", address, timeout_s)
        self._stub = GatewayServiceStub(self._channel)

    def catalogue(self) -> Catalogue:
        return self._look_up(self._stub.GetCatalogue, GetCatalogueRequest()).catalogue

    def assess_visit(
        self, inputs: Sequence[Input], options: AssessOptions, out: Path | None, on_progress: OnProgress = ignore
    ) -> Assessment:
        for number, recording in enumerate(inputs, 1):
            with about_recording(number):
                check_input(recording.path)
        assessment = None
        with staged(out, [recording.path for recording in inputs]) if out else nullcontext() as folder:
            for response in self._stream(self._stub.Assess, _requests(inputs, options)):
                match response.WhichOneof("part"):
                    case "progress":
                        on_progress(response.progress)
                    case "assessment":
                        assessment = response.assessment
                    case "file" if folder:
                        with (folder / Path(response.file.name).name).open("ab") as file:
                            file.write(response.file.data)
            if assessment is None:
                raise RehabscopeError("The gateway ended the call without an assessment. See its log.")
        return assessment


def _requests(inputs: Sequence[Input], options: AssessOptions) -> Iterator[AssessRequest]:
    yield AssessRequest(options=options)
    for number, recording in enumerate(inputs, 1):
        with streams.scratch() as folder, about_recording(number):
            file, request = streams.as_file(recording.path, folder), AssessRequest(recording=recording.options)
            if not request.recording.name.endswith(file.suffix):  # the ending tells the gateway what it is
                request.recording.name += file.suffix
            yield request
            yield from (AssessRequest(chunk=chunk) for chunk in streams.read(file))
