"""What every test server offers."""

import os
import subprocess
from pathlib import Path
from typing import Any, TypeVar

PROJECT = Path(__file__).resolve().parents[2]
DEPS = Path(os.environ.get("DAYFERRY_DEPS", PROJECT / "build/deps")).resolve()

AnyServer = TypeVar("AnyServer", bound="Server")


def make_key(path: Path, *options: str) -> str:
    """Makes an Ed25519 key, or as ssh-keygen's `options` say, and returns its fingerprint."""
    if not path.exists():
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", *options,
                        "-f", str(path)], check=True)
    return subprocess.check_output(["ssh-keygen", "-l", "-f", f"{path}.pub"], text=True).split()[1]


def unpacked(path: str) -> str:
    """A file that scripts/unpack-servers.sh provides."""
    found = DEPS / "servers" / path
    if not found.exists():
        raise FileNotFoundError(f"{found} is missing; `make test` unpacks it")
    return str(found)


class Server:
    """A server whose state is in `folder`, and whose files are under `root`."""

    host = "127.0.0.1"
    user = "ferry"
    port: int
    fingerprint: str

    def __init__(self, folder: Path) -> None:
        self.folder = Path(folder)
        self.root = self.folder / "home"
        self.root.mkdir(parents=True, exist_ok=True)
        self.client_key = self.folder / "client_key"
        self.log = self.folder / "log"

    def start(self) -> None:
        raise NotImplementedError

    def stop(self) -> None:
        raise NotImplementedError

    def __enter__(self: AnyServer) -> AnyServer:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def login(self) -> dict[str, Any]:
        """The settings that a job's source or destination needs beside its url."""
        return {"key": str(self.client_key), "host_key": self.fingerprint}

    def url(self, path: str = "") -> str:
        """The URL of what is stored at `root / path`."""
        return f"sftp://{self.user}@{self.host}:{self.port}/~/{path}"

    def side(self, path: str = "") -> dict[str, Any]:
        """A job's whole source or destination."""
        return {"url": self.url(path), **self.login}
