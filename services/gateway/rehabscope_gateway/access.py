"""Who is calling, what they may do, and the log of what they did."""

import hashlib
import hmac
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jwt
from sqlalchemy import insert, select, tuple_, update

from rehabscope.errors import BadRequest, NotFound, Unauthenticated, Unreachable
from rehabscope.settings import key_file
from rehabscope.v1 import AuditEntry
from rehabscope.v1.gateway_pb2 import ListAuditEntriesRequest
from rehabscope_gateway.settings import Settings
from rehabscope_gateway.store.database import Database
from rehabscope_gateway.store.pages import page_of, page_size, place_in
from rehabscope_gateway.store.tables import audit, keys, now
from rehabscope_gateway.store.uploads import ID

SCOPES, DEFAULT_TENANT = ("read", "write", "admin"), "default"
_PREFIX = "rsk_"
_ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "ES256", "ES384", "EdDSA"]  # none that shares a secret
_REFUSED = "The call has no valid key or token. Send 'authorization: Bearer KEY', or set REHABSCOPE_KEY."


@dataclass(frozen=True)
class Caller:
    tenant: str
    subject: str
    scopes: frozenset[str]


class Access:
    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings, self._database = settings, database
        self._provider = jwt.PyJWKClient(settings.oidc_jwks_url, timeout=5) if settings.oidc_jwks_url else None

    def identify(self, authorization: str) -> Caller:
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() != "bearer" or not token.isascii():
            raise Unauthenticated(_REFUSED)
        return self._by_key(token) if token.startswith(_PREFIX) else self._by_token(token)

    def create_key(self, tenant: str, name: str, scopes: Sequence[str]) -> str:
        """The key itself is not stored. It is random, so a plain hash protects it."""
        if not (ID.fullmatch(tenant) and name.isprintable() and scopes and set(scopes) <= set(SCOPES)):
            raise BadRequest(
                f"A key needs a tenant of letters, digits and dashes, and scopes from {', '.join(SCOPES)}."
            )
        key_id = secrets.token_hex(6)
        key = f"{_PREFIX}{key_id}_{secrets.token_hex(32)}"
        with self._database.transaction() as connection:
            connection.execute(
                insert(keys).values(id=key_id, sha256=_digest(key), tenant=tenant, name=name, scopes=" ".join(scopes))
            )
        return key

    def make_first_key(self) -> bool:
        """Only for a database that has never had one, so that revoking it is for good."""
        if self.keys() or self._provider:
            return False
        key_file().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        key_file().unlink(missing_ok=True)
        key_file().touch(mode=0o600)
        key_file().write_text(self.create_key(DEFAULT_TENANT, "first key", SCOPES) + "\n")
        return True

    def keys(self) -> Sequence[Any]:
        with self._database.transaction(writing=False) as connection:
            return connection.execute(
                select(keys.c.id, keys.c.tenant, keys.c.name, keys.c.scopes, keys.c.revoked)
            ).all()

    def revoke(self, key_id: str) -> None:
        with self._database.transaction() as connection:
            if not connection.execute(update(keys).where(keys.c.id == key_id).values(revoked=True)).rowcount:
                raise NotFound("There is no key with that id. `rehabscope keys list` shows them.")

    def note(self, caller: Caller, action: str, resources: Sequence[str] = ("",), allowed: bool = True) -> None:
        """Written before the answer is given, so nothing is read or changed unrecorded."""
        entry = {
            "tenant": caller.tenant,
            "happened": now(),
            "subject": caller.subject,
            "action": action,
            "allowed": allowed,
        }
        with self._database.transaction() as connection:
            connection.execute(
                insert(audit), [entry | {"resource": each if ID.fullmatch(each) else ""} for each in resources or [""]]
            )

    def audit_page(self, tenant: str, request: ListAuditEntriesRequest) -> tuple[list[AuditEntry], str]:
        columns, size = audit.c, page_size(request.page_size)
        query = select(
            columns.happened, columns.number, columns.subject, columns.action, columns.resource, columns.allowed
        )
        query = query.where(columns.tenant == tenant, *[columns.resource == request.resource] * bool(request.resource))
        if request.page_token:
            happened, number = place_in(request.page_token)
            query = query.where(
                tuple_(columns.happened, columns.number) > (happened, int(number[:15], 10) if number.isdecimal() else 0)
            )
        with self._database.transaction(writing=False) as connection:
            rows, token = page_of(
                connection.execute(query.order_by(columns.happened, columns.number).limit(size + 1)).all(), size
            )
        entries = [AuditEntry(subject=r.subject, action=r.action, resource=r.resource, allowed=r.allowed) for r in rows]
        for entry, row in zip(entries, rows, strict=True):
            entry.happened_at.FromMicroseconds(row.happened)
        return entries, token

    def _by_key(self, key: str) -> Caller:
        with self._database.transaction(writing=False) as connection:
            row = connection.execute(select(keys).where(keys.c.id == key.split("_")[1])).first()
        if not row or row.revoked or not hmac.compare_digest(row.sha256, _digest(key)):
            raise Unauthenticated(_REFUSED)
        return Caller(row.tenant, f"key {row.id}", frozenset(row.scopes.split()))

    def _by_token(self, token: str) -> Caller:
        settings = self._settings
        if not self._provider:
            raise Unauthenticated(_REFUSED)
        try:
            claims = jwt.decode(
                token,
                self._provider.get_signing_key_from_jwt(token).key,
                _ALGORITHMS,
                {"require": ["exp", "sub"]},
                audience=settings.oidc_audience,
                issuer=settings.oidc_issuer,
            )
        except jwt.PyJWKClientConnectionError:
            raise Unreachable("The identity provider does not answer. Try again shortly.") from None
        except jwt.PyJWTError, TypeError:
            raise Unauthenticated(_REFUSED) from None
        tenant = claims.get(settings.oidc_tenant_claim) if settings.oidc_tenant_claim else DEFAULT_TENANT
        if not (isinstance(tenant, str) and ID.fullmatch(tenant)):
            raise Unauthenticated("The token names no tenant. Have the provider add the claim.")
        granted = claims.get("scope") or claims.get("scp") or claims.get("roles") or ()
        words = granted.split() if isinstance(granted, str) else granted
        return Caller(tenant, claims["sub"], frozenset(scope for scope in SCOPES if f"rehabscope.{scope}" in words))


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()
