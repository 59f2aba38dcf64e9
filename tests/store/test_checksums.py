import contextlib
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from modelrace.store.checksums import checksummed, verified

TABLE = pa.table({"run_id": ["a", "b"], "latency_ms": [1.5, None], "note": ["?" * 64, "x"]})


def test_no_flipped_bit_changes_what_is_read():
    data, chooser = checksummed(TABLE), random.Random(0)
    assert pq.read_table(pa.BufferReader(data)).equals(TABLE)
    assert verified(data).read().equals(TABLE)
    for place in range(len(data)):
        flipped = bytearray(data)
        flipped[place] ^= 1 << chooser.randrange(8)
        with contextlib.suppress(OSError, ValueError, pa.ArrowException):
            assert verified(bytes(flipped)).read().equals(TABLE)


def test_a_file_with_no_checksum_is_read_unless_a_columns_name_is_damaged():
    pq.write_table(TABLE, buffer := pa.BufferOutputStream())
    data = buffer.getvalue().to_pybytes()
    assert verified(data).read().equals(TABLE)
    with pytest.raises(ValueError, match="lists of columns differ"):
        verified(data.replace(b"latency_ms", b"latency_mr", 1))
