import zipfile

import pyarrow as pa
import pytest

from fishbone.data import filegdb
from tests.data.filegdb.support import squares, write_class


@pytest.fixture
def campus(shared, tmp_path):
    with zipfile.ZipFile(shared / "data" / "real" / "campus" / "TestNet.gdb.zip") as archive:
        archive.extractall(tmp_path)
    return tmp_path / "TestNet.gdb"


@pytest.fixture
def empty(tmp_path):
    filegdb.create_gdb(tmp_path / "成果.gdb")
    return tmp_path / "成果.gdb"


@pytest.fixture
def parcels(empty):
    """A geodatabase with the class 地块: five squares numbered 0 to 4 in the field `n`."""
    write_class(empty, "地块", squares(5), {"n": pa.array(range(5), pa.int32())})
    return empty
