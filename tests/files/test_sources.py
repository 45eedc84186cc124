import os
import sys

import pytest

from guardrail import InputError
from guardrail.files import Source, find_sources, read_entries, respelt


def names(sources):
    return [source.path.name for source in sources]


def test_a_folder_gives_its_visible_files_in_order(save, tmp_path):
    for name in ("b.txt", "a/z.txt", ".git/x.txt", "~$b.docx", "Thumbs.db", "__MACOSX/b.txt", "index/file", "c.odd"):
        save(name, "x")
    assert names(find_sources([tmp_path], leave_out=[tmp_path / "index"])) == ["z.txt", "b.txt", "c.odd"]


def test_links_give_no_file_twice(save, tmp_path):
    file = save("a/one.txt", "x")
    (tmp_path / "a/up").symlink_to(tmp_path)
    (tmp_path / "two.txt").symlink_to(file)
    assert names(find_sources([tmp_path, file, tmp_path / "a/../a"])) == ["one.txt"]


def test_what_gives_nothing_is_listed_so_that_reading_names_it(tmp_path):
    assert names(find_sources([tmp_path, tmp_path / "missing"])) == [tmp_path.name, "missing"]


def test_an_empty_path_is_not_the_current_folder():
    with pytest.raises(InputError, match="empty"):
        find_sources([""])


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file system that takes any bytes and tells cases apart")
class TestNames:
    def test_another_case_is_the_same_work_only_if_it_is_the_same_file(self, save, tmp_path):
        known, other = Source(save("Café.txt", "x")), Source(save("CAFÉ.txt", "y"))
        (same := tmp_path / "cafe\u0301.txt").hardlink_to(known.path)  # as macOS would find it
        assert list(respelt([Source(same), other], [known.identity])) == [known, other]

    def test_a_name_that_is_not_utf8_can_be_stored(self, save):
        [entry] = read_entries(Source(save(os.fsdecode(b"caf\xe9.txt"), "x")))
        assert entry.source.endswith("caf\\xe9.txt")
        assert entry.title.encode()
