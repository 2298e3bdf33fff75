"""The signal service's logic."""

from collections.abc import Sequence
from dataclasses import replace

from threadpoolctl import ThreadpoolController

from rehabscope.errors import BadRequest
from rehabscope.exercises import check_exercise, check_side
from rehabscope.motion import Kinematics, Track
from rehabscope.v1 import Capture, MeasureOptions, Set
from rehabscope_signal.capture import another_person, recording_problems
from rehabscope_signal.kinematics import check_long_enough, measure
from rehabscope_signal.patient import choose_patient, in_joined_scenes, scene_by_scene
from rehabscope_signal.segmentation import segment
from rehabscope_signal.skeleton import SPANS


class SignalService:
    def __init__(self) -> None:
        # The matrices are too small to gain from threads, which would also make sums depend on the machine.
        self._libraries = ThreadpoolController().select(user_api="blas")

    def measure(self, tracks: Sequence[Track], options: MeasureOptions) -> Kinematics:
        if not tracks:
            raise BadRequest("There are no tracks to measure.")
        lengths = list(options.bone_lengths_m)
        if len(lengths) not in (0, len(SPANS)) or not all(0.01 < length < 10 for length in lengths):
            raise BadRequest(f"The bone lengths must be {len(SPANS)} lengths in metres, or none.")
        check_long_enough(tracks)
        with self._libraries.limit(limits=1):
            if options.each_scene and not options.person and in_joined_scenes(tracks):
                track, chosen = scene_by_scene(tracks)
            else:
                chosen = {choose_patient(tracks, options.person)}
                track = tracks[min(chosen) - 1]
            mirrored = options.mirrored or track.capture.mirror_flag
            kinematics = measure(track.mirrored() if mirrored else track, lengths)
        kinematics = replace(kinematics, person=min(chosen), people=len(tracks) - len(chosen) + 1, mirrored=mirrored)
        capture = Capture(problems=[*recording_problems(kinematics), *[another_person()] * (len(chosen) > 1)])
        capture.MergeFrom(track.capture)
        return replace(kinematics, body=replace(kinematics.body, capture=capture))

    def segment(self, kinematics: Kinematics, spans: Sequence[Set]) -> list[Set]:
        for span in spans:
            check_exercise(span.exercise)
            check_side(span.exercise, span.side)
        with self._libraries.limit(limits=1):
            return [segment(kinematics, span) for span in spans]
