"""Pose back ends that run another project's package as a child process, from an environment of its own."""

from rehabscope.plugin import PoseBackend, hookimpl


@hookimpl
def rehabscope_pose_backends() -> list[PoseBackend]:
    # Imported here, since every command loads the plugins and few use a back end.
    from rehabscope_backends.mediapipe.backend import MediaPipe
    from rehabscope_backends.openpifpaf import OpenPifPaf

    return [MediaPipe(), OpenPifPaf()]
