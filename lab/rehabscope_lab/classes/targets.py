"""What a classifier can be asked to tell, and each recording's true class."""

from dataclasses import replace

from rehabscope.errors import BadRequest
from rehabscope.plugin import UNKNOWN
from rehabscope.v1 import RecordingOptions
from rehabscope_lab.listing import ANY_EXERCISE, Entry, Listing, Wants
from rehabscope_lab.recipe import Recipe

_COLUMNS = {
    "exercise": ("exercise",),
    "catalogue": ("exercise",),  # the exercise's id, or "unknown" for a movement that has none
    "correctness": ("exercise", "correct"),
    "exercise+correctness": ("exercise", "correct"),
    "condition": ("exercise", "group"),
}


def wants(recipe: Recipe) -> Wants:
    if recipe.target not in _COLUMNS:
        raise BadRequest(f"The task must be one of: {', '.join(_COLUMNS)}.")

    def classed(entry: Entry, listing: Listing) -> Entry | None:
        movement, correctness = entry.classes.get("movement", ""), entry.classes.get("correctness", "")
        known = entry.options.exercise in listing.catalogue
        category = {
            "exercise": movement,
            "catalogue": entry.options.exercise if known else UNKNOWN,
            "correctness": correctness,
            "exercise+correctness": movement and correctness and f"{movement} {correctness}",
            "condition": listing.groups.get(entry.person, ""),
        }[recipe.target]
        options = RecordingOptions()
        options.CopyFrom(entry.options)
        if not known or recipe.target not in ("correctness", "condition"):  # the set must not give its class away
            options.exercise, options.side = ANY_EXERCISE.id, ""
        return replace(entry, options=options, category=category) if category else None

    return Wants(_COLUMNS[recipe.target], classed, f"No recording of the data set gives its {recipe.target}.")
