#!/bin/sh
# Fetches Airflow, then runs the example DAG on it. Arguments go to pytest.
set -eu

cd "$(dirname "$0")/.."
export DAYFERRY_DEPS="${DAYFERRY_DEPS:-$PWD/build/deps}"
airflow=$DAYFERRY_DEPS/airflow

if [ ! -x "$airflow/bin/airflow" ]; then
    if ! command -v micromamba >/dev/null; then
        echo "Airflow comes from conda-forge, and micromamba is not on PATH." >&2
        exit 2
    fi
    echo "Installing Airflow from conda-forge into $airflow"
    # This Airflow allows SQLAlchemy 2.1, with which it does not start.
    micromamba create -q -y -p "$airflow" --override-channels -c conda-forge \
        python=3.12 apache-airflow=3.1 'sqlalchemy<2.1'
fi

exec /usr/bin/python3 -B -m pytest tests/install/test_airflow.py "$@"
