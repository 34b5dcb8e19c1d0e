"""Runs the real program on local files."""

import os
import resource
import subprocess
import tempfile
from pathlib import Path

ROWS = b"id,note\n" + b"".join(b"%d,row %d\n" % (i, i * i) for i in range(30000))


def tool(*command, data=b"", **options):
    """The standard output of a command that must succeed."""
    result = subprocess.run(command, input=data, capture_output=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


class Run:
    """One `dayferry run` of `data`, named `source`, to `destination` in a new folder.

    A number for `data` stands for so many zero bytes.
    """

    def __init__(self, parent, data, source, destination, *settings, memory_mb=None):
        folder = Path(tempfile.mkdtemp(dir=parent))
        with (folder / source).open("wb") as file:
            file.truncate(data) if isinstance(data, int) else file.write(data)
        os.utime(folder / source, (0, 1e9))
        self.out = folder / "out"
        command = [os.environ["DAYFERRY"], "run", folder / source, f"{self.out}/{destination}"]
        command += ["--state", folder / "state", "--set", "source.settle=0"]
        for setting in settings:
            command += ["--set", setting]

        def cap_memory():
            # The sanitizers reserve terabytes.
            if memory_mb and not os.environ.get("DAYFERRY_SANITIZE"):
                resource.setrlimit(resource.RLIMIT_DATA, (memory_mb << 20,) * 2)
                resource.setrlimit(resource.RLIMIT_STACK, (1 << 20,) * 2)

        result = subprocess.run(command, capture_output=True, preexec_fn=cap_memory)
        self.status = result.returncode
        self.messages = (result.stdout + result.stderr).decode(errors="replace")

    def files(self):
        return sorted(path for path in self.out.rglob("*") if path.is_file())

    def output(self):
        """The bytes of the one output of a run that succeeded."""
        assert self.status == 0, self.messages
        (path,) = self.files()
        return path.read_bytes()

    def refused(self, *parts):
        """Checks that it failed, said each of `parts` and published nothing."""
        assert self.status in (1, 2), self.messages
        for part in parts:
            assert part in self.messages
        assert self.files() == []
