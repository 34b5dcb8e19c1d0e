"""Times one shell command."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import median

from lab import Lab

TIMEOUT_S = 300


class Failure(Exception):
    """A contender did not do its work."""


@dataclass(frozen=True)
class Usage:
    wall_s: float
    cpu_s: float
    peak_bytes: int  # of the largest process


def typical(runs: Sequence[Usage]) -> Usage:
    return Usage(median(run.wall_s for run in runs), median(run.cpu_s for run in runs),
                 max(run.peak_bytes for run in runs))


def measure(lab: Lab, command: str) -> Usage:
    log, peak = lab.memory / "log", lab.memory / "peak"
    # A process forked from here would report this interpreter's peak. GNU time's child is small.
    timed = ["time", "--format=%M", f"--output={peak}", "sh", "-ec", command]
    with log.open("wb") as messages:
        started = time.perf_counter()
        child = subprocess.Popen(timed, cwd=lab.work, env=lab.environment, start_new_session=True,
                                 stdin=subprocess.DEVNULL, stdout=messages, stderr=messages)

    def stop() -> None:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)

    # Popen.wait() with a timeout polls, which would blur short times.
    deadline = threading.Timer(TIMEOUT_S, stop)
    deadline.start()
    try:
        _, status, usage = os.wait4(child.pid, 0)
        wall_s = time.perf_counter() - started
    finally:
        deadline.cancel()
        stop()
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        ending = "timed out" if wall_s >= TIMEOUT_S else f"exit {child.returncode}"
        raise Failure(f"{ending}: {command}\n{log.read_text(errors='replace')[-1000:]}")
    return Usage(wall_s, usage.ru_utime + usage.ru_stime, int(peak.read_text()) * 1024)
