"""Avro files from Apache's own library, and files put together byte by byte."""

import io
import json
import lzma
import warnings
from collections import namedtuple

import avro.codecs
import avro.datafile
import avro.io
import avro.schema

CODECS = ["null", "deflate", "snappy", "bzip2", "xz", "zstandard"]
MARKER = b"0123456789abcdef"
# A value for a union, where the library would take the first branch that fits.
Branch = namedtuple("Branch", "index value")


class XzCodec:
    """The specification has it, but not every version of the library."""

    @staticmethod
    def compress(data):
        packed = lzma.compress(data, preset=0)
        return packed, len(packed)


avro.codecs.KNOWN_CODECS.setdefault("xz", XzCodec)


class DatumWriter(avro.io.DatumWriter):
    def write(self, datum, encoder):
        self.write_data(self.writers_schema, datum, encoder)

    def write_union(self, schema, datum, encoder):
        if not isinstance(datum, Branch):
            return super().write_union(schema, datum, encoder)
        encoder.write_long(datum.index)
        self.write_data(schema.schemas[datum.index], datum.value, encoder)


def record(name="row", /, **fields):
    listed = [{"name": key, "type": type} for key, type in fields.items()]
    return {"type": "record", "name": name, "fields": listed}


def array(items):
    return {"type": "array", "items": items}


def logical(base, name, **attributes):
    """The base is the name of a type, or the size of a fixed."""
    fixed = {"type": "fixed", "name": f"fixed{base}", "size": base}
    return {
        **(fixed if isinstance(base, int) else {"type": base}),
        "logicalType": name,
        **attributes,
    }


def write(schema, rows, codec="null", block_rows=1000):
    """The header has the schema as given, which the library would write with full names."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of the logical types that it does not know
        parsed = avro.schema.parse(json.dumps(schema))
    out = io.BytesIO()
    writer = avro.datafile.DataFileWriter(out, DatumWriter(), parsed, codec)
    writer.set_meta("avro.schema", json.dumps(schema).encode())
    for count, row in enumerate(rows, 1):
        writer.append(row)
        if count % block_rows == 0:
            writer.sync()
    writer.flush()
    return out.getvalue()


def long(number):
    out = io.BytesIO()
    avro.io.BinaryEncoder(out).write_long(number)
    return out.getvalue()


def sized(data):
    return long(len(data)) + data


def header(schema, codec="null"):
    text = schema if isinstance(schema, str) else json.dumps(schema)
    entries = ["avro.schema", text, "avro.codec", codec]
    return b"Obj\1" + long(2) + b"".join(sized(e.encode()) for e in entries) + long(0) + MARKER


def block(rows, data):
    return long(rows) + sized(data) + MARKER


def compress(codec, data):
    return avro.codecs.KNOWN_CODECS[codec].compress(data)[0]
