import json
import shutil
from pathlib import Path

import pytest

import rehabscope_quality
from rehabscope.cards import check_files, proven, read_card
from rehabscope.errors import UnreadableInput
from rehabscope.networks.stored import read_fitted
from rehabscope_quality.rubric import RubricKind


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(Path(rehabscope_quality.__file__).parent / "rubric/kimore", tmp_path / "model")


def opened(folder):
    check_files(folder, card := read_card(folder))
    return RubricKind().open(folder, card).info.name, proven(card)


@pytest.mark.parametrize("name", ["card.json", "fitted.json"])
def test_damaged_model_folder_is_opened_or_refused(folder, fuzz, name):
    whole = (folder / name).read_bytes()
    assert opened(folder) == ("quality", True)

    def attempt(mutator):
        (folder / name).write_bytes(mutator.choice((mutator.json, mutator.json, mutator.bytes))(whole))
        opened(folder)

    fuzz(attempt, 40)


@pytest.mark.parametrize("change", [{"name": 5}, {"exercises": [None]}, {"metrics": []}, {"files": {"a" * 999: ""}}])
def test_card_with_a_field_of_the_wrong_kind_is_refused(folder, change):
    (folder / "card.json").write_text(json.dumps(json.loads((folder / "card.json").read_bytes()) | change))

    with pytest.raises(UnreadableInput, match="damaged"):
        opened(folder)


@pytest.mark.parametrize(("name", "read"), [("card.json", read_card), ("fitted.json", read_fitted)])
def test_endlessly_nested_json_is_refused(folder, name, read):
    (folder / name).write_text("[" * 100_000)

    with pytest.raises(UnreadableInput, match="damaged"):
        read(folder)
