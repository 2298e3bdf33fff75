import json
import subprocess
import threading
import time
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import grpc
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from rehabscope.errors import Forbidden, Unauthenticated, Unreachable
from rehabscope.rpc.remote import RemoteScoring
from rehabscope.v1 import gateway_pb2, pose_pb2, scoring_pb2, signal_pb2
from rehabscope_gateway.access import SCOPES

Code = grpc.StatusCode
GATEWAY = gateway_pb2.DESCRIPTOR.services_by_name["GatewayService"].methods
INNER = [
    m
    for file in (pose_pb2, scoring_pb2, signal_pb2)
    for s in file.DESCRIPTOR.services_by_name.values()
    for m in s.methods
]


def answer(site, method, key, request=b""):
    """The status, its message and everything that was sent back."""
    with grpc.insecure_channel(site.address) as channel:
        metadata = [("authorization", f"Bearer {key}")] if key else []
        call = channel.stream_stream(f"/{method.containing_service.full_name}/{method.name}")(
            iter([request]), metadata=metadata, timeout=30
        )
        try:
            sent = b"".join(call)
        except grpc.RpcError:
            sent = b""
        return call.code(), call.details(), sent


def test_every_call_needs_a_key_with_its_scope(site):
    keys = {scope: site.key("walk", [scope]) for scope in SCOPES}

    for method in (*GATEWAY, *INNER):
        for key in ("", "rsk_", keys["read"][:-1] + "x", "a.b.c"):
            assert answer(site, method, key)[0] == Code.UNAUTHENTICATED, method.name
        allowed = [scope for scope, key in keys.items() if answer(site, method, key)[0] != Code.PERMISSION_DENIED]
        reads = method in GATEWAY and method.name.startswith(("Get", "List", "Watch")) and method.name != "GetUpload"
        admin = method.name in ("DeletePatient", "ListAuditEntries")
        assert allowed == ["admin" if admin else "read" if reads else "write"], method.name


def test_another_tenant_cannot_tell_that_anything_exists(site, client, submit):
    record = client.wait(submit(client, "P-own").id)
    ((upload,),) = site.rows(f"SELECT id FROM uploads WHERE assessment_id = '{record.id}'")
    stranger = site.key("stranger")

    def ask(method, assessment, upload, patient):
        values = {"id": upload if "Upload" in method.name else assessment, "patient": patient, "name": "report.html"}
        values |= {
            "confirm": {},
            "request_id": "r",
            "recordings": [{"upload_id": upload, "options": {"name": "a.csv"}}],
        }
        values |= {"header": {"id": upload, "size_bytes": 1, "sha256": "0" * 64, "received_bytes": 1}}
        own = {name: value for name, value in values.items() if name in method.input_type.fields_by_name}
        return answer(site, method, stranger, getattr(gateway_pb2, method.input_type.name)(**own).SerializeToString())

    for method in reversed(GATEWAY):  # the upload, which makes the stranger one of that id, comes last
        real, invented = ask(method, record.id, upload, "P-own"), ask(method, "f" * 32, "invented", "P-none")
        if method.name == "ListAuditEntries":
            assert b"completed" not in real[2]
            assert client._metadata[0][1].split("_")[1].encode() not in real[2]
        else:
            assert real == invented, method.name
    assert client.call("GetAssessment", id=record.id).record == record


def test_the_first_key_is_private_and_no_key_is_stored(site):
    assert (site.folder / "key").stat().st_mode & 0o777 == 0o600
    assert site.first_key.split("_")[2] not in repr(site.rows("SELECT * FROM keys"))


def test_a_key_is_made_and_revoked_from_the_command_line(site, rehabscope):
    key = rehabscope("keys", "create", "ward", "--scope", "read", "--tenant", "ward", env=site.env).stdout.strip()
    assert site.client(key).catalogue().exercises

    rehabscope("keys", "revoke", key.split("_")[1], env=site.env)

    with pytest.raises(Unauthenticated):
        site.client(key).catalogue()
    assert "yes" in rehabscope("keys", "list", env=site.env).stdout


def test_the_audit_log_says_who_did_what(site, submit):
    admin, reader = site.key("audited"), site.key("audited", ["read"])
    record = submit(site.client(admin))
    site.client(reader).wait(record.id)
    with pytest.raises(Forbidden):
        site.client(reader).call("DeleteAssessment", id=record.id)
    site.client(admin).call("DeleteAssessment", id=record.id)

    entries = site.client(admin).call("ListAuditEntries").entries

    assert [(e.action, e.subject[4:] in reader, e.resource == record.id, e.allowed) for e in entries[1:]] == [
        ("CreateAssessment", False, True, True),
        ("WatchAssessment", True, True, True),
        ("DeleteAssessment", True, False, False),
        ("DeleteAssessment", False, True, True),
    ]


def test_only_the_providers_current_tokens_for_this_audience_are_taken(new_site, tmp_path):
    signer, other = (rsa.generate_private_key(65537, 2048) for _ in range(2))
    public = jwt.algorithms.RSAAlgorithm.to_jwk(signer.public_key(), as_dict=True)
    (tmp_path / "keys").write_text(json.dumps({"keys": [public | {"kid": "1"}]}))
    provider = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=provider.serve_forever, daemon=True).start()
    claims = {
        "iss": "idp",
        "aud": "rehab",
        "sub": "u1",
        "exp": time.time() + 300,
        "scope": "rehabscope.read",
        "org": "a",
    }
    url = f"http://127.0.0.1:{provider.server_port}/keys"

    with new_site(oidc_issuer="idp", oidc_audience="rehab", oidc_jwks_url=url, oidc_tenant_claim="org") as site:
        site.callback(provider.shutdown)
        site.start()

        def call(key=signer, algorithm="RS256", **changes):
            key = key and jwt.PyJWK(jwt.algorithms.RSAAlgorithm.to_jwk(key, as_dict=True))
            return site.client(jwt.encode(claims | changes, key, algorithm, {"kid": "1"})).catalogue()

        assert call().exercises
        for wrong in (
            {"key": other},
            {"key": None, "algorithm": "none"},
            {"aud": "x"},
            {"iss": "x"},
            {"exp": 1},
            {"org": ""},
        ):
            with pytest.raises(Unauthenticated):
                call(**wrong)
        with pytest.raises(Forbidden):
            call(scope="read")


def test_with_tls_the_inner_services_answer_only_to_a_certificate(new_site, program, monkeypatch, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    words = [
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=site",
        "-addext",
        "subjectAltName=IP:127.0.0.1",
    ]
    subprocess.run([program("openssl"), *words, "-out", certificate, "-keyout", key], check=True, capture_output=True)

    with new_site(tls_cert=certificate, tls_key=key, tls_ca=certificate) as site:
        scoring = site.start("scoring").address
        site.set(scoring_address=scoring)
        site.start("gateway")

        with pytest.raises(Unreachable):
            site.client().catalogue()
        monkeypatch.setenv("REHABSCOPE_TLS_CA", str(certificate))
        assert site.client().catalogue().exercises
        with pytest.raises(Unreachable):
            RemoteScoring(scoring).describe()
