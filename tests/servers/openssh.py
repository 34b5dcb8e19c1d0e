"""OpenSSH, through the script that the demo uses."""

import subprocess
from pathlib import Path

from .server import PROJECT, Server


class OpenSSH(Server):
    """`config` holds lines of sshd_config. Absolute paths are those of this machine."""

    def __init__(self, folder: Path, *config: str) -> None:
        super().__init__(folder)
        self.config = config
        self.known_hosts = self.folder / "known_hosts"

    def _control(self, *arguments: str) -> None:
        subprocess.run([str(PROJECT / "scripts/throwaway-sshd.sh"), *arguments], check=True)

    def start(self) -> None:
        self._control("start", str(self.folder), *self.config)
        self.port = int((self.folder / "port").read_text())
        self.fingerprint = (self.folder / "fingerprint").read_text().strip()
        self.password = (self.folder / "password").read_text().strip()

    def stop(self) -> None:
        self._control("stop", str(self.folder))
