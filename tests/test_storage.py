import errno
import signal
import subprocess
import sys

import numpy as np
import pytest

from plsakit import storage
from plsakit.errors import InputError

ARRAYS = {"table": np.arange(6, dtype=">f4").reshape(2, 3).T, "none": np.empty((0, 4)), "flags": np.array([True])}


@pytest.fixture
def saved(tmp_path):
    storage.save(tmp_path / "m", "model", {"name": "é", "n": np.int64(3)}, ARRAYS)
    return tmp_path / "m"


def test_round_trip_gives_read_only_views(saved):
    meta, arrays = storage.load(saved, "model")
    assert meta == {"name": "é", "n": 3}
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(arrays[name], array)
        assert not arrays[name].flags.writeable and not arrays[name].flags.owndata


def test_equal_contents_give_equal_bytes(saved, tmp_path):
    storage.save(tmp_path / "again", "model", {"n": 3, "name": "é"}, dict(reversed(ARRAYS.items())))
    assert (tmp_path / "again").read_bytes() == saved.read_bytes()


def test_objects_are_never_stored(tmp_path):
    with pytest.raises(TypeError):
        storage.save(tmp_path / "m", "model", {}, {"code": np.array([print])})


def test_every_truncation_is_named(saved):
    whole = saved.read_bytes()
    for length in range(len(whole)):
        saved.write_bytes(whole[:length])
        with pytest.raises(InputError, match="truncated"):
            storage.load(saved, "model")


def test_a_flipped_bit_is_caught_unless_it_is_padding(saved):
    whole = saved.read_bytes()
    for position in range(len(whole)):
        saved.write_bytes(whole[:position] + bytes([whole[position] ^ 16]) + whole[position + 1 :])
        try:
            meta, arrays = storage.load(saved, "model")
        except InputError:
            continue
        assert meta == {"name": "é", "n": 3} and all(np.array_equal(arrays[name], ARRAYS[name]) for name in ARRAYS)


def test_other_files_are_named_for_what_they_are(saved, tmp_path):
    (tmp_path / "a.csv").write_text("id,text\n")
    for path, cause in [(saved, "is a saved model"), (tmp_path / "a.csv", "not a plsakit"), ("no", "does not exist")]:
        with pytest.raises(InputError, match=cause):
            storage.load(path, "index")


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_a_failed_write_changes_nothing(saved, failure):
    before = saved.read_bytes()
    with pytest.raises(type(failure)), storage.atomic_write(saved) as scratch:
        scratch.write_text("half")
        raise failure
    assert saved.read_bytes() == before and list(saved.parent.iterdir()) == [saved]


def test_what_a_killed_writer_left_is_cleared(saved):
    before = saved.read_bytes()
    script = "import os, sys\nfrom plsakit.storage import *\nwith atomic_write(sys.argv[1]): os.kill(os.getpid(), 9)"
    assert subprocess.run([sys.executable, "-c", script, saved]).returncode == -signal.SIGKILL
    assert saved.read_bytes() == before and len(list(saved.parent.iterdir())) == 2
    storage.save(saved, "model", {}, {})
    assert list(saved.parent.iterdir()) == [saved]


def test_a_living_writer_is_left_alone(saved):
    with storage.atomic_write(saved) as scratch:
        scratch.write_text("slow")
        storage.save(saved, "model", {}, {})
    assert saved.read_text() == "slow"


def test_an_input_is_not_replaced_under_any_name(saved, tmp_path):
    (tmp_path / "soft").symlink_to(saved)
    (tmp_path / "hard").hardlink_to(saved)
    for name in ("m", "soft", "hard"):
        with pytest.raises(InputError, match="is an input"):
            storage.save(tmp_path / name, "model", {}, {}, inputs=[saved])


def test_an_input_is_known_under_the_home_folders_short_name(saved, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(saved.parent))
    with pytest.raises(InputError, match="is an input"):
        storage.check_output("~/m", ["~/m"])


def test_replacing_keeps_links_permissions_and_open_views(saved, tmp_path):
    _, arrays = storage.load(saved, "model")
    saved.chmod(0o600)
    (tmp_path / "link").symlink_to(saved)
    storage.save(tmp_path / "link", "model", {"new": 1}, {})
    assert storage.load(saved, "model")[0] == {"new": 1} and saved.stat().st_mode & 0o777 == 0o600
    np.testing.assert_array_equal(arrays["table"], ARRAYS["table"])


def test_bad_outputs_are_refused(tmp_path):
    for path, cause in [(tmp_path, "is a folder"), (tmp_path / "missing" / "m", "no folder")]:
        with pytest.raises(InputError, match=cause):
            storage.check_output(path)
