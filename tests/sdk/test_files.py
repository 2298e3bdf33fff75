from rehabscope.files import staged


def test_an_output_is_written_again_over_its_own_folders_and_leaves_other_files(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/result.txt").write_text("old")
    (tmp_path / "model/notes.txt").write_text("mine")

    with staged(tmp_path) as scratch:
        (scratch / "model").mkdir()
        (scratch / "model/result.txt").write_text("new")

    assert {file.name: file.read_text() for file in tmp_path.rglob("*.txt")} == {
        "result.txt": "new",
        "notes.txt": "mine",
    }
