"""Metrics, traces, logs and probes, from four real processes that assess a video."""

import json
import re
import subprocess
import threading
import urllib.request
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2, trace_service_pb2_grpc
from prometheus_client.parser import text_string_to_metric_families

from rehabscope import wire
from rehabscope.assessor import Input
from rehabscope.errors import NotFound
from rehabscope.rpc import streams
from rehabscope.v1 import AssessOptions, RecordingOptions, pose_pb2, pose_pb2_grpc
from rehabscope.v1 import gateway_pb2 as api

FILES = Path(__file__).parents[3] / "helm/rehabscope/files"
SERVICES = ("pose", "signal", "scoring", "gateway")
SERVING, NOT_SERVING = health_pb2.HealthCheckResponse.SERVING, health_pb2.HealthCheckResponse.NOT_SERVING


class Collector(trace_service_pb2_grpc.TraceServiceServicer):
    def __init__(self):
        self.spans, self.text = [], ""

    def Export(self, request, context):
        self.text += str(request)
        for each in request.resource_spans:
            (service,) = [a.value.string_value for a in each.resource.attributes if a.key == "service.name"]
            self.spans += [(service, span) for scope in each.scope_spans for span in scope.spans]
        return trace_service_pb2.ExportTraceServiceResponse()


def health(port, service=""):
    with grpc.insecure_channel(f"127.0.0.1:{port}") as channel:
        return health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service=service), 5).status


def scrape(port):
    with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as page:
        return page.read().decode()


def total(text, name, **labels):
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())


def drain(pose, probe, video, eventually):
    """Stop pose in the middle of a call. Returns its liveness once it is no longer ready, and the call's tracks."""
    resumed = threading.Event()

    def requests():
        yield pose_pb2.TrackRequest(options={"sample_rate_hz": 5})
        resumed.wait(20)
        yield from (pose_pb2.TrackRequest(chunk=chunk) for chunk in streams.read(video))

    with grpc.insecure_channel(pose.address) as channel:
        (call := pose_pb2_grpc.PoseServiceStub(channel).Track(requests())).initial_metadata()
        pose.terminate()
        eventually(lambda: health(probe) == NOT_SERVING)
        alive = health(probe, "liveness")
        resumed.set()
        return alive, wire.decode_tracks(b"".join(response.chunk for response in call))


@pytest.fixture(scope="module")
def run(new_site, free_ports, eventually, raise_video):
    """Pose is held back at first, so that the job is seen waiting."""
    ports, server = iter(free_ports(9)), grpc.server(ThreadPoolExecutor(1))
    metrics, probes = ({name: next(ports) for name in SERVICES} for _ in range(2))
    seen = SimpleNamespace(collector=Collector(), request_id=uuid.uuid4().hex)
    trace_service_pb2_grpc.add_TraceServiceServicer_to_server(seen.collector, server)
    collector = f"http://127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()

    def start(name, address="127.0.0.1:0"):
        env = {
            "REHABSCOPE_METRICS_LISTEN": f"127.0.0.1:{metrics[name]}",
            "REHABSCOPE_PROBE_LISTEN": f"127.0.0.1:{probes[name]}",
            "OTEL_EXPORTER_OTLP_ENDPOINT": collector,
        }
        logged = ["sh", "-c", 'exec "$@" 2>"$0"', site.folder / f"{name}.log"]
        return site.start(name, address=address, env=env, under=logged)

    with new_site(pose_address=(pose := f"127.0.0.1:{next(ports)}")) as site:
        site.set(**{f"{name}_address": start(name).address for name in ("signal", "scoring")})
        start("gateway")
        client, options = site.client(), RecordingOptions(exercise="shoulder_abduction", side="both", name="Doe.mp4")
        seen.id = client.submit([Input(raise_video, options)], AssessOptions(patient="Jane Doe")).id
        seen.waiting = scrape(metrics["gateway"])
        start("pose", pose)
        seen.ready = [health(port) for port in probes.values()]
        seen.assessment = client.wait(seen.id).assessment
        with pytest.raises(NotFound):
            client.call("GetAssessment", id="Jane Doe")
        seen.echoed = [
            dict(client._stub.GetCatalogue.with_call(api.GetCatalogueRequest(), metadata=headers)[1].initial_metadata())
            for given in (seen.request_id, "Jane Doe")
            for headers in [(*client._metadata, ("x-request-id", given))]
        ]
        eventually(lambda: total(scrape(metrics["gateway"]), "rehabscope_jobs_ended_total"))
        seen.metrics = {name: scrape(port) for name, port in metrics.items()}

        seen.draining, seen.drained = drain(site.processes[-1], probes["pose"], raise_video, eventually)
        for process in site.processes[:-1]:
            process.terminate()
        assert [process.wait(30) for process in site.processes] == [0] * 4
        seen.logs = {name: (site.folder / f"{name}.log").read_text() for name in SERVICES}
    server.stop(0)
    return seen


def test_calls_frames_and_the_queue_are_counted(run, weak_right_arm):
    gateway, pose = run.metrics["gateway"], run.metrics["pose"]

    assert (total(run.waiting, "rehabscope_jobs"), total(gateway, "rehabscope_jobs")) == (1, 0)
    assert total(gateway, "rehabscope_jobs_ended_total", outcome="COMPLETED") == 1
    assert total(gateway, "rehabscope_calls_total", method="GatewayService/GetAssessment", code="NOT_FOUND") == 1
    assert total(pose, "rehabscope_calls_total", method="PoseService/Track", code="OK") == 1
    assert total(pose, "rehabscope_call_seconds_count") == 1
    assert total(pose, "rehabscope_pose_frames_total") == len(weak_right_arm.times)


def test_findings_inputs_and_scores_are_counted_by_model_version(run):
    gateway = run.metrics["gateway"]
    (side,) = [finding for finding in run.assessment.findings if finding.code == "affected_side"]
    author = {"model": side.model, "version": side.model_version}

    assert total(gateway, "rehabscope_findings_total") == len(run.assessment.findings)
    assert total(gateway, "rehabscope_model_values_total", **author, measure="affected_side", bin="right") == 1
    assert total(gateway, "rehabscope_model_values_total", **author, measure="view", bin="front") == 1
    assert total(gateway, "rehabscope_model_values_total", **author, measure="range_of_motion") == 2


def test_one_trace_runs_from_the_request_through_all_four_services(run):
    spans = {span.span_id: (service, span) for service, span in run.collector.spans}
    (job,) = [span for _, span in spans.values() if span.name == "Assess" and run.id in str(span)]

    assert spans[job.parent_span_id][1].name == "GatewayService/CreateAssessment"
    assert {(service, span.name) for service, span in spans.values() if span.parent_span_id == job.span_id} >= {
        ("rehabscope-pose", "PoseService/Track"),
        ("rehabscope-signal", "SignalService/Measure"),
        ("rehabscope-scoring", "ScoringService/Score"),
    }


def test_every_service_logs_json_under_the_assessments_id(run):
    for name, text in run.logs.items():
        lines = [json.loads(line) for line in text.splitlines()]
        assert {line["service"] for line in lines} == {name}
        assert any(line.get("request_id") == run.id and line["trace_id"] for line in lines), name


def test_a_callers_request_id_is_kept_only_if_it_is_opaque(run):
    kept, replaced = (headers["x-request-id"] for headers in run.echoed)

    assert kept == run.request_id
    assert re.fullmatch("[0-9a-f]{32}", replaced)
    assert kept in run.logs["gateway"]


def test_nothing_names_the_patient(run):
    assert "doe" not in "".join([*run.logs.values(), *run.metrics.values(), run.collector.text]).lower().replace(
        "does", ""
    )


def test_a_draining_service_is_alive_and_not_ready_and_finishes_its_call(run):
    assert run.ready == [SERVING] * 4
    assert run.draining == SERVING
    assert len(run.drained) == 1


def test_promtool_passes_the_metrics_and_the_alerts(run, program):
    for text in run.metrics.values():
        subprocess.run([program("promtool"), "check", "metrics"], input=text, text=True, check=True)
    subprocess.run([program("promtool"), "test", "rules", Path(__file__).with_name("alerts_test.yaml")], check=True)


def test_the_dashboard_and_the_alerts_ask_for_metrics_that_exist(run, program, tmp_path):
    panels = json.loads((FILES / "dashboard.json").read_text())["panels"]
    queries = [target["expr"].replace("$__rate_interval", "1m") for panel in panels for target in panel["targets"]]
    rules = [{"record": f"query{number}", "expr": query} for number, query in enumerate(queries)]
    (tmp_path / "rules.yaml").write_text(json.dumps({"groups": [{"name": "dashboard", "rules": rules}]}))

    subprocess.run([program("promtool"), "check", "rules", tmp_path / "rules.yaml"], check=True)

    asked = set(re.findall(r"rehabscope_\w+", "".join([*queries, (FILES / "alerts.yaml").read_text()])))
    assert not [name for name in asked if name not in "".join(run.metrics.values())]
