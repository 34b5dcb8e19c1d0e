"""A user's home with the example jobs, their keys and a server that plays every partner."""

import csv
import gzip
import os
import shutil
import subprocess
from pathlib import Path

from servers.server import PROJECT

DAYFERRY = Path(os.environ["DAYFERRY"])
EXAMPLES = PROJECT / "examples"
VENDOR_FILES = PROJECT / "fixtures/vendor"


def output_of(*command, **options):
    """The standard output of a command that must succeed."""
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def put(path, data, mtime=1e9):
    """Writes a file that is too old to be watched for source.settle."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(".draft")
    draft.write_bytes(data)
    os.utime(draft, (mtime, mtime))
    draft.rename(path)


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes()
            for path in folder.rglob("*") if path.is_file()}


class Site:
    def __init__(self, home, server):
        self.home = home
        self.server = server
        self.feeds = home / "feeds"
        self.keys = self.feeds / "keys"
        self.warehouse = server.root / "campaigns"
        self.keys.mkdir(parents=True)
        for job in EXAMPLES.glob("*.yaml"):
            shutil.copy(job, self.feeds)
        shutil.copy(server.known_hosts, self.keys)
        self.environment = {**os.environ, "HOME": str(home),
                            "PATH": f"{DAYFERRY.parent}:{os.environ['PATH']}"}
        self.environment.pop("XDG_STATE_HOME", None)
        for partner in ("vendor", "warehouse", "partner"):
            shutil.copy(server.client_key, self.keys / partner)
            self.environment[partner.upper()] = f"{server.user}@{server.host}:{server.port}"

    def start(self, job, *options, program=DAYFERRY):
        return subprocess.Popen([program, "run", self.feeds / f"{job}.yaml", *options],
                                env=self.environment, cwd=self.home)

    def run(self, job, *options, program=DAYFERRY):
        """Returns the exit code."""
        return self.start(job, *options, program=program).wait()

    def drop(self, *days):
        """Puts the vendor's files named after these days of January 2025 on the server."""
        for day in days:
            name = f"campaigns_202501{day:02}.csv"
            put(self.server.root / "outbox" / name, (VENDOR_FILES / name).read_bytes())

    def daily_budgets(self):
        """What vendor-drop has delivered, as sorted (campaign, date, budget)."""
        budgets = []
        for name, data in files_in(self.warehouse).items():
            for row in csv.DictReader(gzip.decompress(data).decode().splitlines()):
                assert name.startswith(f"dt={row['date']}/booked_")
                budgets.append((row["campaign_id"], row["date"], row["budget"]))
        return sorted(budgets)


# What vendor-drop makes of campaigns_20250107.csv, whose data date is 2025-01-06.
FIRST_BUDGETS = [("101", "2025-01-07", "33.34"), ("101", "2025-01-08", "33.33"),
                 ("101", "2025-01-09", "33.33"), ("102", "2025-01-08", "45.50")]
