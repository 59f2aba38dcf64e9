"""A checksum of a whole Parquet file, inside it. Parquet's own leave out the footer and headers."""

import base64
import hashlib

import pyarrow as pa
import pyarrow.parquet as pq

_KEY = b"modelrace:sha256"
_BLANK = b"?" * 64


def checksummed(table: pa.Table) -> bytes:
    """The checksum is that of the file with question marks in its place."""
    buffer = pa.BufferOutputStream()
    schema = table.schema.remove_metadata()
    with pq.ParquetWriter(buffer, schema, compression="zstd", write_page_checksum=True) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({_KEY: _BLANK})
    data: bytes = buffer.getvalue().to_pybytes()
    return hashlib.sha256(data).hexdigest().encode().join(data.rsplit(_BLANK, 1))


def verified(data: bytes) -> pq.ParquetFile:
    file = pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True)
    notes = file.metadata.metadata or {}
    if checksum := notes.get(_KEY):
        if hashlib.sha256(_BLANK.join(data.rsplit(checksum, 1))).hexdigest().encode() != checksum:
            raise ValueError("it fails its checksum")
    # An older file has none, but lists its columns twice. A misspelt one would be read as null.
    elif listed := notes.get(b"ARROW:schema"):
        names = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(listed))).names
        if names != file.schema_arrow.names:
            raise ValueError("its two lists of columns differ")
    return file
