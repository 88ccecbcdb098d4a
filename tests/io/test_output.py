import errno

import pytest

import dissensus as ds
from dissensus.io.output import write_files


@pytest.mark.parametrize(
    ("fault", "raised"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), ds.DissensusError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_failed_write_leaves_earlier_files_whole(tmp_path, fault, raised):
    def fail(path):
        path.write_text("half")
        raise fault

    write_files({tmp_path / "a.txt": "old"})
    with pytest.raises(raised):
        write_files({tmp_path / "a.txt": "new", tmp_path / "deeper/b.txt": fail})
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.txt": "old"}
