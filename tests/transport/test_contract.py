"""One suite, store_suite.c, against every kind of store and server."""

import subprocess

import pytest
from driver import PATIENCE_SECONDS, command_line
from servers import REAL_SERVERS, OpenSSH, Rclone, RestrictedOpenSSH, Scripted, behaviours


def run_suite(server, root, **settings):
    result = subprocess.run([*command_line("store_suite", server, settings), str(root)],
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                            timeout=PATIENCE_SECONDS)
    assert result.returncode == 0, result.stdout


def test_local(tmp_path):
    run_suite(None, tmp_path)


@pytest.mark.parametrize("kind", REAL_SERVERS)
def test_real_server(kind, tmp_path, monkeypatch):
    if kind is Rclone:
        monkeypatch.setenv("SERVER_OVERWRITES", "1")
    with kind(tmp_path / "server") as server:
        run_suite(server, server.root)


def test_smallest_limits(sshd):
    run_suite(sshd, sshd.root, connections=1, max_open_files=1, max_requests=1)


def test_a_new_key_exchange_every_few_packets(tmp_path):
    with OpenSSH(tmp_path / "server", "RekeyLimit 128K") as server:
        run_suite(server, server.root, attempts=1)
    assert server.log.read_text().count("Accepted publickey") == 1


def test_ssh_command(sshd):
    command = ["ssh", "-F", "none", "-i", sshd.client_key, "-o", "IdentitiesOnly=yes",
               "-o", f"UserKnownHostsFile={sshd.known_hosts}", "-o", "BatchMode=yes"]
    run_suite(sshd, sshd.root, key=None, host_key=None, ssh_command=",".join(map(str, command)))


def test_no_fstat_and_no_extensions_to_speak_of(tmp_path):
    with RestrictedOpenSSH(tmp_path / "server", "fstat,posix-rename,fsync,realpath") as server:
        run_suite(server, server.root)


@pytest.mark.parametrize("behaviour", behaviours.HARMLESS)
def test_stand_in(behaviour, tmp_path, monkeypatch):
    if issubclass(behaviour, (behaviours.NoAttributes, behaviours.ZeroSizes)):
        monkeypatch.setenv("SERVER_MISREPORTS", "1")
    if behaviour is behaviours.RenameOverwrites:
        monkeypatch.setenv("SERVER_OVERWRITES", "1")
    with Scripted(tmp_path / "server", behaviour) as server:
        run_suite(server, server.root)
    assert not {"setstat", "fsetstat", "unknown"} & set(server.requests)
