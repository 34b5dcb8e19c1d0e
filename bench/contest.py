"""Runs the contenders of a trial, and checks that each did the same work."""

import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import tally
from lab import Lab
from measure import Failure, Usage, measure, typical
from trial import Contender, Trial

# A peer that takes longer than this runs once: noise is a small part of its time.
SLOW_PEER_S = 3


@dataclass(frozen=True)
class Result:
    usage: Usage
    output_bytes: int


@dataclass
class Contest:
    lab: Lab
    trial: Trial
    repeat: int
    reference: tally.Tally | None = None

    def results(self, with_peers: bool) -> Iterator[tuple[Contender, Result | Failure]]:
        """Gives dayferry's result first."""
        if isinstance(self.trial.expected, Path):
            self.reference = self.trial.summarize(self.trial.expected)
        ours = Contender("dayferry", self.trial.ours, target=None, primer=self.trial.primer)
        for contender in [ours, *(self.trial.peers if with_peers else [])]:
            try:
                yield contender, self._run(contender, is_peer=contender is not ours)
            except Failure as failure:
                yield contender, failure

    def _run(self, contender: Contender, is_peer: bool) -> Result:
        untouched = None
        if contender.primer is not None:
            self.lab.clear_work()
            measure(self.lab, contender.primer)
            untouched = self._output_times()
        runs: list[Usage] = []
        for _ in range(self.repeat):
            if untouched is None:
                self.lab.clear_work()
            runs.append(measure(self.lab, contender.command))
            if is_peer and runs[-1].wall_s > SLOW_PEER_S:
                break
        if untouched is not None and self._output_times() != untouched:
            raise Failure("it wrote outputs although nothing had changed")
        self._check_output()
        sizes = (path.stat().st_size for path in tally.files_under(self.lab.out))
        return Result(typical(runs), sum(sizes))

    def _output_times(self) -> dict[Path, int]:
        return {path: path.stat().st_ctime_ns for path in tally.files_under(self.lab.out)}

    def _check_output(self) -> None:
        try:
            found = self.trial.summarize(self.lab.out)
        except (subprocess.CalledProcessError, ValueError) as error:
            raise Failure(f"its output cannot be read: {error}") from error
        if self.reference is None:
            count = sum(group.size for group in found.values())
            if count != self.trial.expected:
                raise Failure(f"its output holds {count} items, not {self.trial.expected}")
            self.reference = found
        elif difference := tally.difference(found, self.reference):
            raise Failure(f"its output differs: {difference}")
