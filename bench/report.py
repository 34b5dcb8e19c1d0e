"""Prints the results as Markdown."""

import os
import platform
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from contest import Result
from lab import Lab
from measure import Failure
from tools import DUCKDB, POLARS_PYTHON
from trial import Case, Contender

PEAK_TARGET_BYTES = 100e6
COLUMNS = ["Case", "Tool", "Wall s", "CPU s", "Peak MB", "Output MB", "Ratio", "Target"]
PEER_VERSIONS = {
    "DuckDB": f"{DUCKDB} --version",
    "Polars": f"{POLARS_PYTHON} -c 'import polars; print(polars.__version__)'",
    "lftp": "lftp --version",
    "rclone": "rclone version",
    "asyncssh": f"{sys.executable} -c 'import asyncssh; print(asyncssh.__version__)'",
    "GnuPG": "gpg --version",
}


def _version(lab: Lab, command: str) -> str:
    try:
        number = re.search(r"\d+\.\d[\w.]*", lab.shell(command))
    except subprocess.CalledProcessError:
        return "missing"
    return number[0] if number else "unknown"


def _hardware(lab: Lab) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    disk = lab.shell(f"df --output=fstype {lab.disk}").split()[-1]
    return (f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
            f"{memory_gib:.0f} GiB, Linux {platform.release()}; files in memory, or on {disk}")


def _print_row(cells: list[str]) -> None:
    print("| " + " | ".join(cells + [""] * (len(COLUMNS) - len(cells))) + " |", flush=True)


def print_heading(lab: Lab, repeat: int, with_peers: bool) -> None:
    programs = {"dayferry": f"'{lab.build}/dayferry' --version", "OpenSSH": "ssh -V 2>&1"}
    programs |= PEER_VERSIONS if with_peers else {}
    versions = ", ".join(f"{name} {_version(lab, command)}" for name, command in programs.items())
    print(f"- Hardware: {_hardware(lab)}.\n- Versions: {versions}.\n"
          f"- Scale {lab.scale:g}; median of {repeat}, but slow peers run once.\n"
          "- Ratio is the peer's wall time over dayferry's. CPU leaves out the server and the "
          "relay. Peak is that of the largest process.\n")
    _print_row(COLUMNS)
    _print_row(["---"] * 2 + ["---:"] * 5 + ["---"])


@dataclass
class Report:
    missed: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def add_ours(self, case: Case, result: Result) -> None:
        is_met = result.usage.peak_bytes < PEAK_TARGET_BYTES
        verdict = self._verdict(f"{PEAK_TARGET_BYTES / 1e6:g} MB", is_met, f"{case.name} (memory)")
        _print_row([case.name, "dayferry", *self._figures(result), "", verdict])

    def add_peer(self, case: Case, peer: Contender, result: Result, ours: Result | None) -> None:
        cells = [case.name, peer.name, *self._figures(result)]
        if ours:
            ratio = result.usage.wall_s / ours.usage.wall_s
            cells.append(f"{ratio:.2f}x")
            if peer.target:
                cells.append(self._verdict(f"{peer.target:g}x", ratio >= peer.target,
                                           f"{case.name} ({peer.name})"))
        _print_row(cells)

    def add_failure(self, case: Case, culprit: str, failure: Failure) -> None:
        self.failures.append(f"{case.name} ({culprit})")
        _print_row([case.name, culprit, "**failed**"])
        print(f"{case.name}, {culprit}: {failure}", file=sys.stderr)

    def print_ending(self) -> None:
        print(f"\nTargets missed: {'; '.join(self.missed) or 'none'}.")
        print(f"\nFailed: {'; '.join(self.failures) or 'none'}.")

    def _verdict(self, target: str, is_met: bool, subject: str) -> str:
        if not is_met:
            self.missed.append(subject)
        return f"{target} met" if is_met else f"{target} **missed**"

    @staticmethod
    def _figures(result: Result) -> list[str]:
        usage = result.usage
        return [f"{usage.wall_s:.3f}", f"{usage.cpu_s:.2f}", f"{usage.peak_bytes / 1e6:.0f}",
                f"{result.output_bytes / 1e6:.1f}"]
