"""Everything that is stored, and what can be done with a result that is."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, select

from rehabscope import wire
from rehabscope.errors import Conflict, NotFound
from rehabscope.motion import Visit
from rehabscope.rpc import streams
from rehabscope.v1 import Assessment, AssessOptions, History, Record, Recording, Standing, State, motion_pb2
from rehabscope_gateway import fhir
from rehabscope_gateway.history import history_of
from rehabscope_gateway.outputs import faceless, output_names, write_output
from rehabscope_gateway.settings import Settings
from rehabscope_gateway.store.database import Database
from rehabscope_gateway.store.files import Files, adopt, expire
from rehabscope_gateway.store.records import UNDER_WAY, Records, check_reference
from rehabscope_gateway.store.tables import after, uploads
from rehabscope_gateway.store.uploads import Uploads

BUNDLE = "fhir.json"
_MOVEMENT, _STILLS = "movement", "stills"  # apart, since the pictures expire and the joints stay


class Archive:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.database = settings, Database(settings.database_url)
        self.files, self.records = Files(settings.files_url, self.database), Records(self.database)
        self.uploads = Uploads(self.database, self.files, 3600 * settings.upload_hours)

    def complete(
        self, tenant: str, assessment_id: str, visit: Visit, options: AssessOptions, overlays: Mapping[str, Path]
    ) -> None:
        """Store a result, unless the job has ended in the meantime. It may be called any number of times."""
        bare = Visit(Assessment(recordings=[Recording()] * len(visit.kinematics)), faceless(visit).kinematics)
        stills = motion_pb2.Tracks(
            tracks=[motion_pb2.Track(stills=each.body.stills) for each in visit.kinematics]
        ).SerializeToString()
        contents = {_MOVEMENT: streams.split(wire.encode_visit(bare)), _STILLS: streams.split(stills)}
        keys: list[str] = []

        def finish(connection: Connection, row: Any, record: Record) -> str | None:
            if row.state not in UNDER_WAY:
                return None
            for name, own in parts.items():
                adopt(connection, own, record.id, name, None if name == _MOVEMENT else self._media_expiry())
            record.assessment.CopyFrom(visit.assessment)
            record.assessment.patient = record.patient
            record.revision, record.standing, record.change = 1, Standing.STANDING_PRELIMINARY, "completed"
            record.files.extend([*output_names(visit.assessment, options), *overlays, BUNDLE])
            self.end(connection, record, State.STATE_COMPLETED)
            return "completed"

        try:
            contents |= {name: streams.read(path) for name, path in overlays.items()}
            parts = {name: self.files.put_all(chunks, keys) for name, chunks in contents.items()}
            self.records.change(tenant, assessment_id, finish)
        finally:
            self.files.discard(keys)

    def end(self, connection: Connection, record: Record, state: State.ValueType) -> None:
        """From now on its recordings have a limited time."""
        record.state = state
        record.ClearField("progress")
        owners = connection.scalars(select(uploads.c.owner).where(uploads.c.assessment_id == record.id)).all()
        expire(connection, owners, self._media_expiry())

    def visit(self, record: Record, with_stills: bool = False) -> Visit:
        if not record.revision:
            raise Conflict("The assessment has no result.")
        movements = wire.decode_visit(b"".join(self.files.read(record.id, _MOVEMENT))).kinematics
        with suppress(NotFound):
            if with_stills:
                stills = motion_pb2.Tracks.FromString(b"".join(self.files.read(record.id, _STILLS))).tracks
                movements = tuple(
                    replace(k, body=replace(k.body, stills=tuple(s.stills)))
                    for k, s in zip(movements, stills, strict=True)
                )
        return Visit(record.assessment, movements)

    def history(self, tenant: str, patient: str) -> History:
        check_reference(patient, required=True)
        return history_of({record.id: record.assessment for record in self.records.of_patient(tenant, patient)})

    def delete(self, tenant: str, ids: Iterable[str]) -> dict[str, int]:
        """Those of these assessments that exist, with their files. Returns how many workflows each had."""
        dispatches = {}
        for assessment_id in ids:
            with suppress(NotFound):
                dispatches[assessment_id] = self.records.delete(tenant, assessment_id)
        self.files.discard([])
        self.database.forget()
        return dispatches

    def file(self, tenant: str, record: Record, name: str) -> Iterator[bytes]:
        """All but an overlay are made when they are asked for, so none holds a picture that has expired."""
        if name not in record.files:
            raise NotFound("The assessment has no file of that name.")
        if name.startswith("overlay"):
            yield from (chunk for part in self.files.read(record.id, name) for chunk in streams.split(part))
            return
        report, blurred = name in ("report.html", BUNDLE), self.records.request(tenant, record.id).options.blur_faces
        history = self.history(tenant, record.patient) if report and record.patient else None
        with streams.scratch() as folder:
            path = folder / ("report.html" if report else name)
            write_output(path, self.visit(record, report), blurred, history, _notice(record))
            if name == BUNDLE:
                path.write_bytes(fhir.bundle(record, self.records.earlier(record), path.read_bytes()))
            yield from streams.read(path)

    def _media_expiry(self) -> int:
        return after(86_400 * self.settings.media_days)


def _notice(record: Record) -> str:
    if record.standing == Standing.STANDING_ENTERED_IN_ERROR:
        return f"Retracted. This report was made in error, and must not be used. {record.remark}"
    words = {
        Standing.STANDING_FINAL: "Confirmed by a clinician",
        Standing.STANDING_AMENDED: "Amended since it was confirmed",
    }
    return f"{words[record.standing]} (revision {record.revision})." if record.standing in words else ""
