import os
import shutil

import pytest

from motivcore.checks import InputError
from motivcore.output.files import Output


def write(folder, name, text):
    with Output(folder).writing(name) as scratch:
        scratch.write_text(text)


def test_our_own_file_is_replaced_also_in_a_copy_of_the_folder(tmp_path):
    write(tmp_path / "a", "table.csv", "first")
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    write(tmp_path / "b", "table.csv", "second")
    assert (tmp_path / "b" / "table.csv").read_text() == "second"


@pytest.mark.parametrize("was_ours", [False, True])
def test_a_users_file_is_left_alone_and_the_remedy_works(tmp_path, was_ours):
    if was_ours:
        write(tmp_path, "table.csv", "ours")
    (tmp_path / "table.csv").write_text("mine")
    for attempt in (
        lambda: Output(tmp_path).claim("a.png", "table.csv"),
        lambda: write(tmp_path, "table.csv", ""),
    ):
        with pytest.raises(InputError, match=r"table\.csv would be overwritten.*rename it"):
            attempt()
    Output(tmp_path).remove("table.csv")
    assert Output(tmp_path).free_name("table.csv") == "table-2.csv"
    (tmp_path / "table.csv").rename(tmp_path / "mine.csv")
    write(tmp_path, "table.csv", "ours")
    assert (tmp_path / "mine.csv").read_text() == "mine"


def test_a_failed_write_leaves_the_old_file_ours(tmp_path):
    write(tmp_path, "table.csv", "first")
    with pytest.raises(ZeroDivisionError), Output(tmp_path).writing("table.csv") as scratch:
        scratch.write_text(str(1 / 0))
    assert (tmp_path / "table.csv").read_text() == "first"
    assert Output(tmp_path).may_write("table.csv")


def test_files_without_checksums_are_adopted_once_unless_edited_later(tmp_path):
    for name, time in {"kept.csv": 100, "last.png": 101, "edited.csv": 200, "other.csv": 50}.items():
        (tmp_path / name).write_text(name)
        os.utime(tmp_path / name, (time, time))
    output = Output(tmp_path)
    output.adopt(["kept.csv", "edited.csv"], last="last.png")
    output.adopt(["other.csv"], last="last.png")
    assert set(filter(output.may_write, ["kept.csv", "last.png", "edited.csv", "other.csv"])) == {
        "kept.csv",
        "last.png",
    }
