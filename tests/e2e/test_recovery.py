"""Kills, cuts, silence and full disks, against a real OpenSSH server."""

import random
import resource
import signal
import subprocess
import time

import pytest

from feed import EXPAND, HEADER, wait_for
from servers import OpenSSH, Relay

SIZE = 12_000_000
PAYLOAD = random.Random(1).randbytes(SIZE)
ROWS = [f"{n},2025-01-{n % 20 + 1:02},2025-01-{n % 20 + 3:02}" for n in range(30_000)]


def drop_rows(feed, sshd):
    feed.job("*.csv", "{{date|d}}/{{source}}.csv",
             {**EXPAND, "destination.done_file": "../{{source}}.done", "source.after.move": "old/"},
             sshd, sshd)
    expected = {}
    for name in "abc":
        feed.drop(f"{name}.csv", HEADER + "\n".join(ROWS))
        expected[f"{name}.done"] = ""
        for day in range(1, 23):
            expected[f"{day:02}/{name}.csv"] = "id,start,end,date\n" + "".join(
                f"{row},2025-01-{day:02}\n" for n, row in enumerate(ROWS) if 0 < day - n % 20 <= 3)
    return expected


def is_copied(feed):
    return feed.outputs() == {"big": PAYLOAD.decode("latin-1")}


def has_begun(folder, least=1_000_000):
    return any(path.stat().st_size > least for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("seed", range(4))
def test_kill_at_random_moments(feed, sshd, seed):
    expected = drop_rows(feed, sshd)
    chance = random.Random(seed)
    patience = 0.05
    while True:
        process = feed.start("run", feed.file)
        time.sleep(patience * chance.uniform(0.5, 1))
        process.kill()
        if feed.finish(process, None).returncode != -signal.SIGKILL:
            break
        patience *= 1.15
        for path in feed.outbox.rglob("[!.]*.csv"):
            assert path.read_text() == expected[str(path.relative_to(feed.outbox))]
    assert process.returncode == 0, process.err
    assert feed.outputs() == expected
    assert sorted(feed.inputs()) == ["old/a.csv", "old/b.csv", "old/c.csv"]


def test_two_runs_at_once_deliver_once(feed, sshd):
    expected = drop_rows(feed, sshd)
    runs = [feed.start("run", feed.file) for _ in range(2)]
    assert sorted(feed.finish(run).out.count("delivered feed") for run in runs) == [0, 3]
    assert feed.outputs() == expected


def test_a_connection_that_is_cut_every_few_megabytes(feed, sshd):
    with Relay(sshd, cut_every=3_000_000) as vendor, Relay(sshd, cut_every=3_000_000) as partner:
        feed.job("*", "", {"source.attempts": 3, "destination.attempts": 3}, vendor, partner)
        feed.drop("big", PAYLOAD)
        feed.run(1)
        assert min(len(vendor.carried), len(partner.carried)) > 3
    assert is_copied(feed)


@pytest.mark.parametrize("uploads", [False, True])
def test_a_download_resumes_in_the_next_run(feed, sshd, uploads):
    with Relay(sshd) as vendor:
        feed.job("*", "", {"source.bandwidth_limit": "3MB"}, vendor, sshd if uploads else None)
        feed.drop("big", PAYLOAD)
        process = feed.start("run", feed.file)
        wait_for(lambda: has_begun(feed.state if uploads else feed.outbox, SIZE // 2))
        assert len(feed.copies()) == uploads  # a local output is its own copy
        process.kill()
        feed.finish(process, None)
        before = len(vendor.carried)
        feed.set({"source.bandwidth_limit": None}).call("run", feed.file)
        assert sum(vendor.carried[before:]) < SIZE * 0.6
    assert is_copied(feed) and feed.copies() == []


def test_a_server_that_stops_answering_fails_the_run_and_loses_nothing(feed, sshd):
    with Relay(sshd, silent_after=3000) as partner:
        feed.job("*", "", {"destination.timeout": "500ms", "destination.attempts": 2},
                 sshd, partner)
        path = feed.drop("big", PAYLOAD)
        assert "timeout" in feed.run(1, code=1).err
        path.unlink()
        partner.silent_after = None
        feed.set({"destination.timeout": None}).run(1)
    assert is_copied(feed)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_run_cleanly(feed, sshd, number):
    feed.job("*", "", {"destination.bandwidth_limit": "100kB"}, partner=sshd).drop("big", PAYLOAD)
    process = feed.start("run", feed.file)
    wait_for(lambda: has_begun(feed.outbox, 0))
    process.send_signal(number)
    assert "interrupted" in feed.finish(process, 1).err
    assert feed.outputs() == {}
    feed.set({"destination.bandwidth_limit": None}).call("run", feed.file)
    assert is_copied(feed)


def limit_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (SIZE // 3, SIZE // 3))


@pytest.mark.parametrize("uploads, advice", [(False, "cannot write"), (True, "source.keep_copy")])
def test_no_room_on_this_machine(feed, sshd, uploads, advice):
    feed.job("*", "", vendor=sshd, partner=sshd if uploads else None).drop("big", PAYLOAD)
    assert advice in feed.run(1, code=1, preexec_fn=limit_files).err
    assert "big" not in feed.outputs() and feed.copies() == []
    feed.run(1)
    assert is_copied(feed)


def test_a_small_disk_can_do_without_the_copy(feed, sshd):
    feed.job("*", "", {"source.keep_copy": False}, sshd, sshd).drop("big", PAYLOAD)
    feed.run(1, preexec_fn=limit_files)
    assert is_copied(feed)


def test_no_room_for_the_ledger_at_any_point(feed):
    feed.job("*", "", {"source.after": "delete"}).run(1)
    failures = 0
    for limit in range(30_000, 400_000, 8192):
        feed.drop(str(limit))
        result = feed.run(1, code=None, preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_FSIZE, (limit, limit)))
        assert result.returncode == 0 or "ledger" in result.err
        failures += result.returncode
        feed.run(1)
        assert (feed.collect(), feed.inputs()) == ({str(limit): str(limit)}, {})
    assert failures > 3 and result.returncode == 0


def test_no_room_on_the_server(feed, tmp_path):
    with OpenSSH(tmp_path / "full") as partner:
        feed.job("*", "", {"source.after": "delete"}, partner=partner).drop("big", PAYLOAD)
        pid = (partner.folder / "pid").read_text().strip()
        subprocess.run(["prlimit", "--pid", pid, f"--fsize={SIZE // 3}:"], check=True)
        feed.set({"destination.attempts": 2}).run(1, code=1)
        assert "big" not in feed.outputs() and "big" in feed.inputs()
        subprocess.run(["prlimit", "--pid", pid, "--fsize=unlimited:"], check=True)
        feed.run(1)
    assert is_copied(feed)
