"""The example DAG under a real scheduler. `make airflow-test` runs this."""

import os
import signal
import socket
import sqlite3
import subprocess
import time
from contextlib import ExitStack, closing, contextmanager

import pytest

from install.harness import DAYFERRY, EXAMPLES, FIRST_BUDGETS, output_of, put
from servers.server import DEPS

PATIENCE_SECONDS = 900
PARALLEL_TASKS = 4


class Airflow:
    def __init__(self, home, site):
        self.home = home
        self.processes = []
        with socket.create_server(("127.0.0.1", 0)) as placeholder:
            self.port = placeholder.getsockname()[1]
        self.environment = {
            **site.environment,
            "PATH": f"{home}/bin:{DEPS}/airflow/bin:{os.environ['PATH']}",
            "PYTHONDONTWRITEBYTECODE": "1",
            "DAYFERRY_JOB": str(site.feeds / "vendor-drop.yaml"),
            "DAYFERRY_STATE": str(site.home / "state"),
            # Any shorter, and a busy scheduler takes the end of one try for that of the next.
            "DAYFERRY_RETRY_SECONDS": "60",
            "AIRFLOW_HOME": str(home),
            "AIRFLOW__CORE__DAGS_FOLDER": str(EXAMPLES / "airflow"),
            "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
            "AIRFLOW__CORE__EXECUTOR": "LocalExecutor",
            "AIRFLOW__CORE__PARALLELISM": str(PARALLEL_TASKS + 1),
            "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": str(PATIENCE_SECONDS),
            "AIRFLOW__DAG_PROCESSOR__DAG_FILE_PROCESSOR_TIMEOUT": str(PATIENCE_SECONDS),
            "AIRFLOW__API__BASE_URL": f"http://127.0.0.1:{self.port}",
            "AIRFLOW__USAGE_DATA_COLLECTION__ENABLED": "False",
            "SCARF_ANALYTICS": "false",
            "OTEL_SDK_DISABLED": "true",
        }

    def call(self, *arguments):
        output_of("airflow", *arguments, env=self.environment, cwd=self.home)

    @contextmanager
    def serving(self, *arguments):
        with (self.home / f"{arguments[0]}.log").open("w") as log:
            process = subprocess.Popen(["airflow", *arguments], env=self.environment,
                                       cwd=self.home, stdin=subprocess.DEVNULL, stdout=log,
                                       stderr=log, start_new_session=True)
        self.processes.append(process)
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert all(process.poll() is None for process in self.processes), f"see {self.home}"
            assert time.monotonic() < deadline, f"{self.task_states()}; see {self.home}"
            time.sleep(0.5)

    def is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def task_states(self):
        """Those of the backfill, by data date."""
        with closing(sqlite3.connect(self.home / "airflow.db", timeout=60)) as database:
            return dict(database.execute(
                "SELECT date(logical_date), task_instance.state FROM task_instance"
                " JOIN dag_run USING (dag_id, run_id) WHERE run_type = 'backfill'"))


def hold_tasks_until_all_run(home):
    """Puts a dayferry on PATH that lets no task of the backfill begin before the others."""
    (home / "bin").mkdir(parents=True)
    (home / "started").mkdir()
    gate = home / "bin/dayferry"
    gate.write_text(f"""#!/bin/sh
        case "$*" in *2025-01-*) touch '{home}/started/'$$ ;; esac
        for _ in $(seq {PATIENCE_SECONDS}); do
            [ "$(ls '{home}/started' | wc -l)" -lt {PARALLEL_TASKS} ] || exec '{DAYFERRY}' "$@"
            sleep 1
        done
        exit 1
    """)
    gate.chmod(0o755)


@pytest.fixture
def airflow(site, tmp_path):
    instance = Airflow(tmp_path / "airflow", site)
    hold_tasks_until_all_run(instance.home)
    instance.call("db", "migrate")
    instance.call("dags", "reserialize")
    with ExitStack() as stack:
        stack.enter_context(instance.serving("api-server", "--apps", "execution", "--workers", "1",
                                             "--host", "127.0.0.1", "--port", str(instance.port)))
        stack.enter_context(instance.serving("scheduler", "--skip-serve-logs"))
        instance.wait_until(instance.is_listening)
        yield instance


def test_a_backfill_runs_in_parallel_waits_for_a_late_file_and_fails_on_a_bad_one(site, airflow):
    site.drop(7, 8)
    put(site.server.root / "outbox/campaigns_20250110.csv",
        b"campaign_id,start_date,end_date,budget\n107,2025-01-11,2025-02-31,1.00\n")
    airflow.call("backfill", "create", "--dag-id", "vendor_drop", "--from-date", "2025-01-06",
                 "--to-date", "2025-01-10", "--max-active-runs", str(PARALLEL_TASKS))
    airflow.call("dags", "unpause", "vendor_drop")

    def have_all_tried():
        states = airflow.task_states().values()
        return states and set(states) <= {"success", "failed", "up_for_reschedule"}

    airflow.wait_until(have_all_tried)
    states = airflow.task_states()
    assert states.pop("2025-01-08") not in ("success", "failed")
    assert states == {"2025-01-06": "success", "2025-01-07": "success", "2025-01-09": "failed"}
    assert {row[0] for row in site.daily_budgets()} == {"101", "102", "103", "104"}

    site.drop(9)
    airflow.wait_until(lambda: airflow.task_states()["2025-01-08"] in ("success", "failed"))
    assert airflow.task_states()["2025-01-08"] == "success"
    budgets = site.daily_budgets()
    assert budgets[:4] == FIRST_BUDGETS
    assert {row[0] for row in budgets} == {"101", "102", "103", "104", "105", "106"}
    assert sorted(path.name for path in (site.home / "state").glob("2025-01-*")) == sorted(
        airflow.task_states())
