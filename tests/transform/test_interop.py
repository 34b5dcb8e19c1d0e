"""Other programs read what we write, and we read what they write."""

import csv
import gzip
import io
import json
import random
import struct
import zipfile

import pytest

from transform.harness import ROWS, Run, tool

PARSE = "source.csv.header=true"
PACKERS = {"gz": "gzip", "zst": "zstd", "bz2": "bzip2"}


def zip_of(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def packed(extension, data):
    if extension == "zip":
        return tool("zip", "-q", "-", "-", data=data)
    return tool(PACKERS[extension], "-c", data=data)


@pytest.mark.parametrize("extension, command", [("gz", "gzip -dc"), ("zst", "zstd -dc"),
                                                ("zip", "unzip -p"), ("zip", "funzip")])
@pytest.mark.parametrize("size", [0, 1, 2, 131072, 131073, 5000000])
def test_tools_unpack_any_bytes(tmp_path, extension, command, size):
    data = random.Random(size).randbytes(size)
    (output,) = Run(tmp_path, data, "a.bin", f"a.bin.{extension}").files()
    assert tool(*command.split(), output) == data


def test_a_small_zip_has_the_short_sizes_that_streaming_readers_expect(tmp_path):
    output = Run(tmp_path, ROWS, "a", "a.zip").output()
    member = zipfile.ZipFile(io.BytesIO(output)).getinfo("a")
    sizes = struct.pack("<III", member.CRC, member.compress_size, len(ROWS))
    assert output[len("a") + 30 + member.compress_size:].startswith(b"PK\7\10" + sizes + b"PK\1\2")


def test_a_zip_member_past_four_gibibytes(tmp_path):
    size = (4 << 30) + 5
    with zipfile.ZipFile(io.BytesIO(Run(tmp_path, size, "a", "a.zip").output())) as archive:
        assert archive.getinfo("a").file_size == size
        with archive.open("a") as member:
            assert member.read(99) == bytes(99)


def test_unzip_reads_our_archive(tmp_path):
    run = Run(tmp_path, ROWS, "a.csv", "größe.csv.zip", PARSE)
    assert zipfile.ZipFile(io.BytesIO(run.output())).namelist() == ["größe.csv"]
    assert tool("unzip", "-p", run.files()[0]) == ROWS
    renamed = Run(tmp_path, ROWS, "a.txt", "{{source}}.zip").output()
    assert zipfile.ZipFile(io.BytesIO(renamed)).namelist() == ["a.txt"]


@pytest.mark.parametrize("extension", [*PACKERS, "zip"])
def test_wrappers_go_by_name_for_bytes_and_by_content_for_rows(tmp_path, extension):
    data = packed(extension, ROWS)
    assert Run(tmp_path, data, f"a.csv.{extension}", "a.csv").output() == ROWS
    assert Run(tmp_path, data, "a.dat", "a.csv", PARSE).output() == ROWS
    Run(tmp_path, ROWS, f"a.csv.{extension}", "a.csv").refused("its name says")


@pytest.mark.parametrize("extension", PACKERS)
def test_joined_members(tmp_path, extension):
    pieces = [ROWS[:100001], b"", ROWS[100001:100002], ROWS[100002:]]
    data = b"".join(packed(extension, piece) for piece in pieces)
    assert Run(tmp_path, data, "a.dat", "a.csv", PARSE).output() == ROWS
    Run(tmp_path, data + b"more", "a.dat", "a.csv", PARSE).refused("data is")


@pytest.mark.parametrize("extension", [*PACKERS, "zip"])
def test_damage_publishes_nothing(tmp_path, extension):
    data = packed(extension, ROWS)
    middle = len(data) // 2
    flipped = data[:middle] + bytes([data[middle] ^ 4]) + data[middle + 1:]
    Run(tmp_path, flipped, "a.dat", "a.csv", PARSE).refused("damaged")
    Run(tmp_path, data[:-9], "a.dat", "a.csv", PARSE).refused("cut short")


def test_checksums_are_verified(tmp_path):
    for data in gzip.compress(ROWS, 0), zip_of({"a.csv": ROWS}, zipfile.ZIP_STORED):
        Run(tmp_path, data.replace(b"row 49\n", b"row 48\n"), "a", "b", PARSE).refused("damaged")


def test_zip_members(tmp_path):
    members = {
        "d/": b"",
        "d/é.csv": b"a,b\n1,2\n",
        "__MACOSX/d/._é.csv": b"\0\5\x16\7",
        ".DS_Store": b"\0\0\0\1",
        "d/two.CSV.gz": gzip.compress(b"b;a\n4;3\n"),
    }
    assert Run(tmp_path, zip_of(members), "a.zip", "a.csv", PARSE).output() == b"a,b\n1,2\n3,4\n"
    data = zip_of({**members, "README": b"Hello\n"})
    Run(tmp_path, data, "a.zip", "a.csv", PARSE).refused("member README", "source.members")
    Run(tmp_path, data, "a.zip", "a.csv").refused("3 files", "source.members")
    Run(tmp_path, data, "a.zip", "a.csv", "source.members=[x]").refused("matches no member")
    assert Run(tmp_path, data, "a.zip", "a", "source.members=[readme]").output() == b"Hello\n"


def test_archives_that_are_refused(tmp_path):
    workbook = zip_of({"xl/workbook.xml": b"<x/>", "[Content_Types].xml": b"<x/>"})
    Run(tmp_path, workbook, "a.xlsx", "a.csv", PARSE).refused("workbook")
    Run(tmp_path, zip_of({}), "a.zip", "a.csv").refused("holds no file")
    Run(tmp_path, zip_of({"a": ROWS}, zipfile.ZIP_LZMA), "a.zip", "a.csv").refused("use deflate")
    locked = tool("zip", "-q", "-P", "secret", "-", "-", data=ROWS)
    Run(tmp_path, locked, "a.zip", "a.csv").refused("password")


def random_table(seed):
    generator = random.Random(seed)
    atoms = ["a", "é", "€", "1", " ", ",", ";", "\t", "|", '"', "\n", "\r\n", "\\", "\x7f"]
    rows = [["id", "first", "second"]]
    for number in range(3000):
        cells = ("".join(generator.choices(atoms, k=generator.randrange(6))) for _ in range(2))
        rows.append([str(number), *cells])
    return rows


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_python_csv_both_ways(tmp_path, delimiter, quoting, encoding):
    rows = random_table(delimiter)
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows(rows)
    settings = [f"{end}.csv.encoding={encoding}" for end in ("source", "destination")]
    output = Run(tmp_path, text.getvalue().encode(encoding), "a", "a.tsv", *settings).output()
    assert list(csv.reader(io.StringIO(output.decode(encoding), newline=""), "excel-tab")) == rows


def test_python_reads_our_json_lines(tmp_path):
    header, *rows = random_table(1)
    text = io.StringIO()
    csv.writer(text).writerows([header, *rows])
    output = Run(tmp_path, text.getvalue().encode(), "a.csv", "a.jsonl").output()
    assert [json.loads(line) for line in output.splitlines()] == [
        dict(zip(header, row)) for row in rows
    ]
