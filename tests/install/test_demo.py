"""What `make demo` runs."""

import os
import socket

import pytest

from install.harness import DAYFERRY, PROJECT, output_of


def test_demo_delivers_and_leaves_nothing_behind(tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    work = tmp_path / "a demo"
    for _ in range(2):
        shown = output_of(PROJECT / "scripts/demo.sh", DAYFERRY, work,
                          env={**os.environ, "HOME": str(home)})
        assert "7 delivered" in shown and "7 up to date" in shown
        assert "101,Winter sale,DE,2025-01-07,2025-01-09,33.34,2025-01-07" in shown
    assert list(home.iterdir()) == []
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", int((work / "server/port").read_text())))
