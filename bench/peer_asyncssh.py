"""A peer: copies a folder with asyncssh, many files at once, over several channels."""

import asyncio
import os
import sys
from pathlib import Path

from asyncssh.connection import connect
from asyncssh.constants import FILEXFER_TYPE_DIRECTORY
from asyncssh.sftp import SFTPClient, SFTPName

OPEN_FILES = 400
BLOCK_BYTES = 255 * 1024
BLOCKS_IN_FLIGHT = 8
# With much more than this under way, asyncssh spends its time moving its send buffers.
UPLOAD_BYTES = 128 << 20


async def put(clients: list[SFTPClient], source: Path, target: Path) -> None:
    files = [path.relative_to(source) for path in source.rglob("*") if path.is_file()]
    folders = {path.parent for path in files} - {Path()}
    await asyncio.gather(*(clients[0].mkdir(str(target / folder)) for folder in folders))
    largest = max((source / path).stat().st_size for path in files)
    slots = asyncio.Semaphore(min(OPEN_FILES, 1 + UPLOAD_BYTES // largest))

    async def send(client: SFTPClient, path: Path) -> None:
        async with slots, client.open(str(target / path), "wb", block_size=BLOCK_BYTES,
                                      max_requests=BLOCKS_IN_FLIGHT) as remote:
            await remote.write((source / path).read_bytes())

    await asyncio.gather(*(send(clients[index % len(clients)], path)
                           for index, path in enumerate(files)))


async def get(clients: list[SFTPClient], source: Path, target: Path) -> None:
    slots = asyncio.Semaphore(OPEN_FILES)

    async def fetch(client: SFTPClient, entry: SFTPName, folder: Path) -> None:
        path = folder / os.fsdecode(entry.filename)
        if entry.attrs.type == FILEXFER_TYPE_DIRECTORY:
            return await walk(path)
        async with slots, client.open(str(source / path), "rb", block_size=BLOCK_BYTES,
                                      max_requests=BLOCKS_IN_FLIGHT) as remote:
            content = await remote.read(entry.attrs.size or 0)
        assert isinstance(content, bytes)
        (target / path).write_bytes(content)

    async def walk(folder: Path) -> None:
        (target / folder).mkdir(exist_ok=True)
        entries = await clients[0].readdir(str(source / folder))
        await asyncio.gather(*(fetch(clients[index % len(clients)], entry, folder)
                               for index, entry in enumerate(entries)
                               if entry.filename not in (".", "..")))

    await walk(Path())


async def main() -> None:
    verb, source, target, user, port, key, known_hosts, cipher, channels = sys.argv[1:]
    async with connect("127.0.0.1", int(port), username=user, client_keys=[key],
                       known_hosts=known_hosts, config=None, agent_path=None,
                       encryption_algs=[cipher], compression_algs=None) as connection:
        clients = await asyncio.gather(*(connection.start_sftp_client()
                                         for _ in range(int(channels))))
        copy = put if verb == "put" else get
        await copy(clients, Path(source), Path(target))


if __name__ == "__main__":
    asyncio.run(main())
