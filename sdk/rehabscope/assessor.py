"""What a caller sees of a gateway, whether it runs in this process or behind an address."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from google.protobuf import json_format
from google.protobuf.message import Message

from rehabscope.errors import BadRequest, RehabscopeError
from rehabscope.services import OnProgress, ignore
from rehabscope.v1 import Assessment, AssessOptions, Catalogue, Conditions, KeypointHints, RecordingOptions


@dataclass(frozen=True)
class Input:
    """A video or keypoint file, with what is known about it."""

    path: Path
    options: RecordingOptions


class Assessor(ABC):
    @abstractmethod
    def catalogue(self) -> Catalogue:
        """The models and exercises that can be asked for."""

    @abstractmethod
    def assess_visit(
        self, inputs: Sequence[Input], options: AssessOptions, out: Path | None, on_progress: OnProgress = ignore
    ) -> Assessment:
        """Assess recordings that each have their own options. The files appear in `out` together, or not at all."""

    def assess(
        self,
        *recordings: str | os.PathLike[str],
        exercise: str = "",
        side: str = "",
        affected: str = "",
        mirrored: bool = False,
        person: int = 0,
        patient: str = "",
        recorded_at: datetime | None = None,
        conditions: Conditions | None = None,
        hints: KeypointHints | None = None,
        models: Sequence[str] = (),
        exports: Sequence[str] = (),
        blur_faces: bool = False,
        every_frame: bool = False,
        backend: str = "",
        out: str | os.PathLike[str] | None = None,
        on_progress: OnProgress = ignore,
    ) -> Assessment:
        """Assess one visit's recordings of one exercise. The keywords are the options of `rehabscope assess`."""
        if person < 0:
            raise BadRequest("People are counted from 1.")
        each = RecordingOptions(
            exercise=exercise, side=side, mirrored=mirrored, person=person, conditions=conditions, hints=hints
        )
        if recorded_at:
            each.recorded_at.FromDatetime(recorded_at)
        options = AssessOptions(
            patient=patient,
            affected_side=affected,
            models=[models] if isinstance(models, str) else models,
            exports=[exports] if isinstance(exports, str) else exports,
            blur_faces=blur_faces,
            every_frame=every_frame,
            backend=backend,
        )
        inputs = [named(Path(recording), each) for recording in recordings]
        return self.assess_visit(inputs, options, None if out is None else Path(out), on_progress)


def named(path: Path, options: RecordingOptions) -> Input:
    """An input with these options, under its file's name."""
    own = RecordingOptions()
    own.CopyFrom(options)
    own.name = text_of(path.name)
    return Input(path, own)


def text_of(argument: str) -> str:
    """A file name or argument as valid Unicode, which protobuf insists on."""
    return os.fsencode(argument).decode(errors="replace")


@contextmanager
def about_recording(number: int) -> Iterator[None]:
    """Mark the errors of this block as being about one recording, counted from 1."""
    try:
        yield
    except RehabscopeError as error:
        if error.about_input:
            error.recording = number
        raise


def to_json(message: Message) -> str:
    """With the proto's own field names, and with zeros. Keys are sorted, since a map's order is not fixed."""
    return json_format.MessageToJson(
        message,
        preserving_proto_field_name=True,
        always_print_fields_with_no_presence=True,
        sort_keys=True,
        ensure_ascii=False,
    )
