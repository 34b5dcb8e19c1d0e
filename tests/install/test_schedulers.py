"""The example crontab and systemd units. No scheduler is started and nothing is enabled."""

import re
import shutil
import subprocess
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from install.harness import EXAMPLES, FIRST_BUDGETS, VENDOR_FILES, output_of, put

SERVICE = EXAMPLES / "systemd/dayferry@.service"

needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")


def run_today(site, command):
    """Returns what a shell command printed while it delivered today's file."""
    now = datetime.now(ZoneInfo("Europe/Berlin"))
    # Both are the same file unless midnight is near.
    for moment in (now, now + timedelta(minutes=15)):
        put(site.server.root / f"outbox/campaigns_{moment:%Y%m%d}.csv",
            (VENDOR_FILES / "campaigns_20250107.csv").read_bytes())
    printed = output_of("sh", "-c", f"{command} 2>&1", env=site.environment, cwd="/")
    assert site.daily_budgets() == FIRST_BUDGETS
    return printed


def test_the_crontab_s_command_delivers_in_silence(site):
    (command,) = re.findall(r"^(?:[\d*/,-]+ ){5}(.*)", (EXAMPLES / "crontab").read_text(), re.M)
    assert run_today(site, command) == ""


def test_the_service_s_command_delivers(site):
    command = re.search(r"^ExecStart=(.*)", SERVICE.read_text(), re.M)[1]
    for name, value in {"%i": "vendor-drop", "%S": site.home, "/etc/dayferry": site.feeds}.items():
        command = command.replace(name, str(value))
    assert "1 delivered" in run_today(site, command)


@pytest.fixture
def units(prefix, tmp_path):
    """Copies that name the program in `prefix`, where systemd would not look for it."""
    for unit in SERVICE.parent.iterdir():
        (tmp_path / unit.name).write_text(
            unit.read_text().replace("ExecStart=", f"ExecStart={prefix}/bin/"))
    return tmp_path


@needs_systemd
@pytest.mark.parametrize("kind", ["service", "timer"])
def test_systemd_finds_no_fault(units, kind):
    result = subprocess.run(
        ["systemd-analyze", "verify", "--man=no", units / f"dayferry@vendor-drop.{kind}"],
        capture_output=True, text=True)
    # An unknown setting is only a warning.
    assert result.returncode == 0 and "dayferry@" not in result.stdout + result.stderr, result


@needs_systemd
def test_the_service_is_hardened(units):
    report = output_of("systemd-analyze", "security", "--offline=yes",
                       units / "dayferry@vendor-drop.service")
    assert float(re.search(r"Overall exposure level.*: ([\d.]+)", report)[1]) < 2
