"""The child process: loads the plugins as a service would, and takes what they offer through the checks."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import get_close_matches
from importlib.metadata import EntryPoint
from typing import Any, TextIO

from rehabscope.plugin import HOOKS, Plugins, installed_entries, is_built_in
from rehabscope.v1 import Exercise
from rehabscope_lab.conformance import offers
from rehabscope_lab.conformance.models import ModelTrial
from rehabscope_lab.conformance.outcome import LOADING, Failed, Witness


def examine(channel: TextIO, names: Sequence[str], over: Sequence[str], again: dict[str, list[str]] | None) -> None:
    """`over` has the subjects to leave out. With `again`, those models only answer once more, in those settings."""
    plugins, entries = Plugins(), installed_entries()
    for entry in entries:
        if entry.name in names:
            Witness(channel, f"plugin {entry.name}").call(LOADING, "its import", lambda: plugins.load(entry))  # noqa: B023
        else:
            plugins.load(entry)
    with Witness(channel, f"plugin {', '.join(names)}").timed(LOADING, "a call to the hooks"):
        offered = {hook: list(plugins.offers(hook)) for hook in HOOKS}
    exercises = {
        exercise.id: exercise for _, exercise in offered["rehabscope_exercises"] if not offers.exercise_fault(exercise)
    }
    for name in names:
        entry = next(entry for entry in entries if entry.name == name)
        own = {hook: [item for plugin, item in offered[hook] if plugin == name] for hook in HOOKS}
        for problem in _loading_faults(entry, plugins, any(own.values())):
            Witness(channel, f"plugin {name}").fault(LOADING, problem)
        subjects = [
            *((f"exercise {each.id}", each.id, each) for each in own["rehabscope_exercises"]),
            *((f"model {each.info.name}", each.info.name, each) for each in own["rehabscope_models"]),
            *((f"back end {each.name}", each.name, each) for each in own["rehabscope_pose_backends"]),
            *((f"trainable {each.name}", each.name, each) for each in own["rehabscope_trainables"]),
        ]
        namespace = "" if is_built_in(entry) else offers.namespace_of([own_name for _, own_name, _ in subjects], name)
        its_exercises = [each.id for each in own["rehabscope_exercises"] if each.id in exercises]
        for subject, own_name, item in subjects:
            if subject not in over and (again is None or subject in again):
                witness = Witness(channel, subject)
                offers.check_name(witness, own_name, namespace)
                with suppress(Failed):
                    _try(witness, item, namespace, exercises, its_exercises, again[subject] if again else None)
                witness.tell("done")


def _try(
    witness: Witness,
    item: Any,
    namespace: str,
    exercises: dict[str, Exercise],
    its_exercises: Sequence[str],
    setting: list[str] | None,
) -> None:
    kind = witness.subject.partition(" ")[0]
    if kind != "model":
        {"exercise": offers.check_exercise, "back": offers.check_backend, "trainable": offers.check_trainable}[kind](
            witness, item
        )
    elif setting:
        ModelTrial(witness, item, namespace, exercises).answer_again(*setting)
    else:
        ModelTrial(witness, item, namespace, exercises).run(its_exercises)


def _loading_faults(entry: EntryPoint, plugins: Plugins, offers_any: bool) -> Iterator[str]:
    refusals = [cause for listed, cause in plugins.broken.items() if listed.partition(" (from ")[0] == entry.name]
    yield from refusals
    if refusals:
        return
    plugin = entry.load()
    for name in dir(plugin):
        marked = isinstance(getattr(getattr(plugin, name, None), "rehabscope_impl", None), dict)
        if name in HOOKS and not marked:
            yield f"{name} is never called. Mark it with @hookimpl."
        elif marked and name not in HOOKS and not getattr(plugin, name).rehabscope_impl["specname"]:
            yield f"There is no hook {name}. Did you mean {get_close_matches(name, HOOKS, 1, 0)[0]}?"
    if not offers_any:
        yield f"It offers nothing. Return something from one of {', '.join(HOOKS)}."


if __name__ == "__main__":
    task = json.loads(sys.argv[1])
    with os.fdopen(os.dup(1), "w") as supervisor:
        os.dup2(2, 1)  # what a plugin prints must not pass for a message
        examine(supervisor, task["plugins"], task["over"], task["again"])
        Witness(supervisor, "").tell("end")
