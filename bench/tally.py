"""Reduces a folder of outputs to counts and checksums that ignore the order of rows."""

import hashlib
import json
import re
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

BATCH_BYTES = 1 << 20
# For each suffix, a command that prints the content of the file that is named after it.
DECODERS = {".gz": "gzip -dc", ".zst": "zstd -qdc", ".bz2": "bzip2 -dc", ".zip": "unzip -p"}


@dataclass
class Group:
    size: int = 0
    # Python's hash is keyed anew in each process, so checksums compare only within one.
    checksum: int = 0
    headers: set[bytes] = field(default_factory=set)

    def add(self, items: list[bytes]) -> None:
        self.size += len(items)
        self.checksum += sum(map(hash, items))


Tally = dict[str, Group]


def files_under(folder: Path) -> Iterable[Path]:
    return (path for path in folder.rglob("*") if path.is_file())


@contextmanager
def _open_decoded(path: Path, decoder: str | None) -> Iterator[IO[bytes]]:
    if not decoder:
        with path.open("rb") as stream:
            yield stream
        return
    with subprocess.Popen([*decoder.split(), path], stdout=subprocess.PIPE) as child:
        assert child.stdout
        yield child.stdout
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, child.args)


def rows(folder: Path, decoders: Mapping[str, str] = DECODERS) -> Tally:
    """The rows of each partition. Tools differ in how they name and split a partition's files."""
    groups: Tally = {}
    for path in files_under(folder):
        group = groups.setdefault(str(path.parent.relative_to(folder)), Group())
        with _open_decoded(path, decoders.get(path.suffix)) as stream:
            is_json = path.suffix == ".jsonl"
            if not is_json:
                group.headers.add(stream.readline())
            while lines := stream.readlines(BATCH_BYTES):
                group.add([repr(json.loads(row)).encode() for row in lines] if is_json else lines)
    return groups


def copies(folder: Path) -> Tally:
    """The exact bytes of each file."""
    groups: Tally = {}
    for path in files_under(folder):
        with path.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").digest()
        groups[str(path.relative_to(folder))] = Group(path.stat().st_size, hash(digest))
    return groups


def names(folder: Path) -> Tally:
    """The CSV files that listings name, whatever else each line says."""
    group = Group()
    for path in files_under(folder):
        group.add(re.findall(rb"\b\w+\.csv\b", path.read_bytes()))
    return {".": group}


def difference(found: Tally, wanted: Tally) -> str | None:
    for name in sorted(found.keys() | wanted.keys()):
        if found.get(name) != wanted.get(name):
            return f"'{name}' holds {found.get(name)}, not {wanted.get(name)}"
    return None
