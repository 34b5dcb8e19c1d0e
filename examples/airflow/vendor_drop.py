"""Runs vendor-drop.yaml with one Airflow 3 task for each data date, on any number of workers."""

import os
import shlex
from datetime import datetime, timedelta, timezone

from airflow.providers.standard.sensors.bash import BashSensor
from airflow.sdk import DAG
from airflow.timetables.interval import CronDataIntervalTimetable

JOB = os.environ.get("DAYFERRY_JOB", "/etc/dayferry/vendor-drop.yaml")
STATE = os.environ.get("DAYFERRY_STATE", "/var/lib/dayferry/airflow")
RETRY_SECONDS = float(os.environ.get("DAYFERRY_RETRY_SECONDS", 600))

EXIT_NOT_READY = 3

with DAG(
    dag_id="vendor_drop",
    # A run starts when its interval has ended, so `ds` is the day before: the data date.
    schedule=CronDataIntervalTimetable("0 5 * * *", timezone="UTC"),
    start_date=datetime(2025, 1, 1, tzinfo=timezone.utc),
    catchup=False,
    max_active_runs=4,
):
    BashSensor(
        task_id="deliver",
        bash_command=shlex.join([
            "dayferry", "run", JOB, "--date", "{{ ds }}",
            # With one state folder, the dates would take turns.
            "--state", STATE + "/{{ ds }}",
        ]),
        retry_exit_code=EXIT_NOT_READY,
        mode="reschedule",
        poke_interval=RETRY_SECONDS,
        timeout=timedelta(days=1),
    )
