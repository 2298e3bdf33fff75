"""What the chart renders, and what it refuses."""

import json
import re

import pytest
import yaml

from rehabscope import __version__
from rehabscope_gateway.settings import Settings

ACME = {"vendors": {"acme": {"image": "acme:1", "models": ["acme.count"]}}}
OWN_SECRETS = {name: f"{name}-tls" for name in ("gateway", "pose", "signal", "scoring")}
OIDC = {"issuer": "https://id.example.org", "audience": "rehabscope", "jwksUrl": "https://id.example.org/keys"}


@pytest.fixture(scope="module")
def production(offline_helm):
    return offline_helm.render("production")


def pod_of(kinds, name):
    return kinds["Deployment"][name]["spec"]["template"]["spec"]


def variables(kinds, name):
    return {each["name"]: each.get("value") for each in pod_of(kinds, name)["containers"][0]["env"]}


@pytest.mark.parametrize("example", ["trial", "production"])
def test_the_examples_pass_lint(offline_helm, chart, example):
    assert "0 chart(s) failed" in offline_helm("lint", "--strict", chart, example=example).stdout


def test_the_chart_asks_for_the_image_of_this_version(production):
    images = {name: pod_of(production, name)["containers"][0]["image"].split(":")[1] for name in ("gateway", "pose")}

    assert images == {"gateway": __version__, "pose": f"{__version__}-cuda"}


@pytest.mark.parametrize(
    ("example", "values", "reasons"),
    [
        ("", {}, ["No image is published"]),
        ("production", {"image": {"tag": "1@sha256:0"}}, ["Set pose.gpu.imageTag"]),
        ("trial", {"gateway": {"replicas": 2}}, ["cannot share SQLite", "cannot share a folder"]),
        ("trial", {"defaults": {"autoscaling": {"metric": "cpu"}}}, ["cannot share SQLite", "cannot share a folder"]),
        ("production", {"database": {"existingSecret": ""}}, ["cannot share SQLite"]),
        ("production", {"files": {"url": ""}}, ["cannot share a folder", "Without files.url"]),
        ("production", {"files": {"existingSecret": ""}}, ["S3 needs credentials"]),
        ("production", {"files": {"endpoint": "http://s3.example.org"}}, ["recordings unencrypted"]),
        ("trial", {"gateway": {"oidc": {"audience": "a"}}}, ["all of issuer, audience and jwksUrl"]),
        ("production", {"signal": {"autoscaling": {"minReplicas": 7}}}, ["signal.autoscaling.minReplicas is above"]),
        ("production", {"defaults": {"resources": {"requests": {"cpu": None}}}}, ["signal.resources.requests.cpu"]),
        ("production", {"keda": {"prometheusAddress": ""}}, ["needs keda.prometheusAddress"]),
        ("production", {"gateway": {"jobs": 1}}, ["pose would scale to 4 replicas, but the gateways run only 2 jobs"]),
        ("trial", {"defaults": {"env": {"REHABSCOPE_TLS_CA": ""}}}, ["The chart sets REHABSCOPE_TLS_CA"]),
        ("trial", {"gateway": {"env": {"REHABSCOPE_DATABASE_URL": "x"}}}, ["The chart sets REHABSCOPE_DATABASE_URL"]),
        ("production", {"tls": {"source": "secrets", "secrets": OWN_SECRETS}}, ["set tls.secrets.vendor-acme"]),
        (
            "production",
            {"tls": {"source": "secrets", "secrets": OWN_SECRETS | {"vendor-acme": "gateway-tls"}}},
            ["acme would hold another service's key"],
        ),
        ("production", {"tls": {"secrets": OWN_SECRETS}}, ["tls.secrets would not be used"]),
        ("trial", ACME, ["a vendor could call the other services", "networkPolicy.egress.kubernetesApi"]),
        ("production", {"networkPolicy": {"enabled": False}}, ["a vendor could send patients' data anywhere"]),
        ("production", {"vendors": {"acme": {"models": ["*"]}}}, ["a vendor's models start with its name"]),
        ("production", {"vendors": {"a" * 40: {"image": "a", "models": ["a" * 40 + ".*"]}}}, ["more than 54"]),
        ("trial", {"ingress": {"enabled": True}}, ["ingress.tlsSecret", "networkPolicy.clients"]),
        ("production", {"grpcRoute": {"caConfigMap": ""}}, ["grpcRoute.caConfigMap"]),
        ("production", {"gateway": {"oidc": OIDC}}, ["networkPolicy.egress.oidc"]),
        (
            "production",
            {"networkPolicy": {"scrapers": [], "egress": {"database": [], "files": [], "traces": []}}},
            ["egress.database", "egress.files", "egress.traces", "networkPolicy.scrapers"],
        ),
    ],
)
def test_a_wrong_combination_fails_with_its_reasons_and_no_other(offline_helm, example, values, reasons):
    given = re.findall("^- (.*)", offline_helm.template(example=example, values=values, status=1).stderr, re.MULTILINE)

    assert len(given) == len(reasons), given
    assert all(reason in line for reason, line in zip(reasons, given, strict=True)), given


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"pose": {"replica": 2}}, "replica"),
        ({"pose": {"gpu": {"enabled": "yes"}}}, "enabled"),
        ({"vendors": {"acme": {"models": []}}}, "models"),
        ({"vendors": {"acme": {"volumes": {"/key": {"secret": {"secretName": "rehabscope-database"}}}}}}, "volumes"),
        ({"scoring": {"volumes": {"/host": {"hostPath": {"path": "/"}}}}}, "hostPath"),
        ({"networkPolicy": {"egress": {"files": [{"ports": [{"port": 443}]}]}}}, "files"),
    ],
)
def test_the_schema_names_a_wrong_value(offline_helm, values, named):
    refusal = offline_helm.template(example="production", values=values, status=1).stderr

    assert "schema" in refusal
    assert named in refusal


def test_a_vendor_gets_nothing_of_the_sites(offline_helm):
    shared = {"env": {"SITE": "1"}, "volumes": {"/site": {"secret": {"secretName": "site"}}}}
    kinds = offline_helm.render("production", {"defaults": shared | {"podAnnotations": {"inject-secrets": "yes"}}})
    vendor = pod_of(kinds, "vendor-acme")

    assert "SITE" in variables(kinds, "scoring")
    assert not [name for name in variables(kinds, "vendor-acme") if re.search("SITE|DATABASE|FILES|AWS|OTEL", name)]
    assert [each["secret"]["secretName"] for each in vendor["volumes"] if "emptyDir" not in each] == [
        "rehabscope-vendor-acme-tls"
    ]
    assert not vendor["automountServiceAccountToken"]
    assert "annotations" not in kinds["Deployment"]["vendor-acme"]["spec"]["template"]["metadata"]
    assert kinds["Certificate"]["vendor-acme"]["spec"]["dnsNames"] == ["rehabscope-vendor-acme.ward.svc"]
    assert [name for name, each in kinds["Certificate"].items() if "client auth" in each["spec"].get("usages", ())] == [
        "gateway"
    ]


def test_the_policies_allow_only_the_calls_that_are_made(production):
    def named(peer):
        if "ipBlock" in peer:
            return peer["ipBlock"]["cidr"]
        if "namespaceSelector" in peer:
            return peer["namespaceSelector"]["matchLabels"]["kubernetes.io/metadata.name"]
        return peer["podSelector"]["matchLabels"]["app.kubernetes.io/component"]

    def peers(name, direction):
        rules, side = production["NetworkPolicy"][name]["spec"].get(direction, ()), {"ingress": "from", "egress": "to"}
        return {(named(peer), at["port"]) for rule in rules for peer in rule[side[direction]] for at in rule["ports"]}

    inner = ("pose", "signal", "scoring", "vendor-acme")
    dns, traces, scrapes = ("kube-system", 53), ("monitoring", 4317), ("monitoring", 9464)
    database, files, api = ("192.0.2.10/32", 5432), ("192.0.2.20/32", 443), ("192.0.2.1/32", 6443)
    assert all(each["spec"]["policyTypes"] == ["Ingress", "Egress"] for each in production["NetworkPolicy"].values())
    assert peers("rehabscope", "ingress") == peers("rehabscope", "egress") == set()
    assert peers("gateway", "ingress") == {("edge", 50051), ("test", 50051), scrapes}
    assert peers("gateway", "egress") == {dns, traces, database, files, api, *((name, 50051) for name in inner)}
    assert peers("migrate", "egress") == {dns, database}
    for name in inner:
        assert peers(name, "ingress") == {("gateway", 50051), ("test", 50051), scrapes}
        assert peers(name, "egress") == (set() if name == "vendor-acme" else {dns, traces})


def test_each_service_scales_alone_and_the_inner_ones_are_headless(production):
    replicas = {name: each["spec"].get("replicas") for name, each in production["Deployment"].items()}
    (trigger,) = production["ScaledObject"]["pose"]["spec"]["triggers"]

    assert replicas == {"gateway": 2, "pose": None, "signal": None, "scoring": 2, "vendor-acme": 2}
    assert list(production["HorizontalPodAutoscaler"]) == ["signal"]
    assert trigger["metadata"]["query"] == (
        'sum(max by (state) (rehabscope_jobs{namespace="ward",pod=~"rehabscope-gateway-.*"}))'
    )
    assert production["PodDisruptionBudget"].keys() == replicas.keys()
    assert [name for name, each in production["Service"].items() if each["spec"].get("clusterIP") != "None"] == [
        "gateway"
    ]


def test_the_gateway_knows_every_setting_that_it_is_given(offline_helm):
    values = {"gateway": {"oidc": OIDC | {"tenantClaim": "ward"}, "env": {"REHABSCOPE_MOST_QUEUED": 2_000_000}}}
    values["networkPolicy"] = {"egress": {"oidc": [{"to": [{"ipBlock": {"cidr": "192.0.2.30/32"}}]}]}}

    given = variables(offline_helm.render("production", values), "gateway")

    of_every_server = re.compile("REHABSCOPE_(TLS_.*|.*LISTEN|.*_ADDRESS|DATA_DIR|DEVICE|DRAIN_S)|AWS_.*|OTEL_.*")
    own = {name.removeprefix("REHABSCOPE_").lower() for name in given if not of_every_server.fullmatch(name)}
    assert {"oidc_jwks_url", "oidc_tenant_claim", "vendor_models"} <= own <= Settings.model_fields.keys()
    assert given["REHABSCOPE_MOST_QUEUED"] == "2000000"


def test_models_on_one_claim_share_its_volume(offline_helm):
    second = {"hip": {"persistentVolumeClaim": {"claimName": "trained-models"}, "subPath": "hip"}}
    scoring = pod_of(offline_helm.render("production", {"scoring": {"models": second}}), "scoring")

    (claim,) = [each["name"] for each in scoring["volumes"] if "persistentVolumeClaim" in each]
    mounts = [each for each in scoring["containers"][0]["volumeMounts"] if each["name"] == claim]
    assert [(each["mountPath"], each["subPath"]) for each in mounts] == [
        ("/models/hip", "hip"),
        ("/models/knee-clinic", "knee-clinic"),
    ]


def test_the_alerts_and_the_dashboard_arrive_unchanged(production, chart):
    (rule,), dashboard = production["PrometheusRule"].values(), production["ConfigMap"]["dashboard"]["data"]

    assert rule["spec"] == yaml.safe_load((chart / "files/alerts.yaml").read_text())
    assert json.loads(dashboard["rehabscope.json"]) == json.loads((chart / "files/dashboard.json").read_text())
