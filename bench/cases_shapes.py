"""Tables of unusual shapes, local to local."""

from collections.abc import Callable
from functools import partial

import inputs
import tools
from cases_main import DAILY, job, partition_by_date
from inputs import Shape, Table
from lab import Lab
from tools import EXPAND, dayferry_expand, dayferry_run, duckdb, sql_expanded, sql_rows
from trial import Case, Contender, Trial

THIRTY_YEARS_DAYS = 10_958


def through_run(lab: Lab, table: Table) -> Trial:
    return Trial(dayferry_run(lab, table.path, DAILY, *EXPAND),
                 [Contender("DuckDB", tools.duckdb_job(table.path, lab.out))], table.expanded_rows)


def through_expand(lab: Lab, table: Table) -> Trial:
    peer = duckdb(sql_expanded(sql_rows(table.path)), lab.out / "rows.csv")
    return Trial(dayferry_expand(lab, table.path), [Contender("DuckDB", peer)], table.expanded_rows)


def both_commands(name: str, summary: str, make: Callable[[Lab], Table]) -> list[Case]:
    return [Case(f"{name}-run", f"{summary}, into daily files",
                 lambda lab: through_run(lab, make(lab))),
            Case(f"{name}-expand", f"{summary}, through the filter",
                 lambda lab: through_expand(lab, make(lab)))]


def one_long_row(lab: Lab) -> Table:
    days = lab.scaled(THIRTY_YEARS_DAYS)
    return inputs.table(lab.inputs, Shape(1, days, shortest_days=days, longest_days=days))


def scattered_table(lab: Lab, rows: int, partitions: int) -> Table:
    return inputs.scaled_table(lab, Shape(rows, lab.scaled(partitions), longest_days=1))


def many_partitions(lab: Lab) -> Trial:
    table = scattered_table(lab, rows=500_000, partitions=10_000)
    # In date order, DuckDB need not reopen files, and runs more than twice as fast.
    query = f"{sql_rows(table.path)} ORDER BY start_date"
    body = f"tail -n +2 {table.path}"
    split = f"""$5 != day {{ close(file); day = $5; file = "start_date=" day "/rows.csv"
                             print "{inputs.HEADER}" >file }}
        {{ print >file }}"""
    pipeline = tools.chain(
        f"cd {lab.out}", "export LC_ALL=C",
        f"{body} | cut -d, -f5 | sort -u | sed s/^/start_date=/ | xargs mkdir",
        f"{body} | sort -t, -k5,5 | " + tools.join("awk", "-F,", split))
    return Trial(partition_by_date(lab, table), [
        Contender("DuckDB", duckdb(query, lab.out, partition_by="start_date")),
        Contender("sort, awk", pipeline),
    ], table.rows)


def text_partitions(lab: Lab) -> Trial:
    table = inputs.job_table(lab)
    awk = """NR == 1 { header = $0; next }
        !($3 in file) { folder = out "/country=" $3; system("mkdir " folder)
                        file[$3] = folder "/rows.csv"; print header >file[$3] }
        { print >file[$3] }"""
    return Trial(dayferry_run(lab, table.path, "country={{column.country}}/rows.csv"), [
        Contender("DuckDB", duckdb(sql_rows(table.path), lab.out, partition_by="country")),
        Contender("awk", tools.join("awk", "-F,", "-v", f"out={lab.out}", awk, table.path)),
    ], table.rows)


def prorate(lab: Lab) -> Trial:
    table = inputs.scaled_table(lab, Shape(300_000))

    def share(units: str) -> str:
        return f"({units} // days + (date - first < {units} % days)::INT)"

    counted = ("SELECT *, start_date::DATE AS first, end_date::DATE - first + 1 AS days, "
               "clicks::INT AS whole, (spend::DECIMAL(12, 2) * 100)::INT AS cents "
               + sql_rows(table.path))
    query = (f"SELECT * EXCLUDE (first, days, whole, cents) REPLACE ({share('whole')} AS clicks, "
             f"{share('cents')} * 0.01 AS spend) FROM ({sql_expanded(counted)})")
    return Trial(dayferry_run(lab, table.path, DAILY, *EXPAND,
                              "--set", "transform.expand.prorate=[clicks,spend]"),
                 [Contender("DuckDB", duckdb(query, lab.out, partition_by="date"))],
                 table.expanded_rows)


CASES = [
    Case("job-expand", "the job's input through the filter",
         lambda lab: through_expand(lab, inputs.job_table(lab))),
    *both_commands("columns", "20,000 rows of 200 columns",
                   partial(inputs.scaled_table, shape=Shape(20_000, extra_columns=191))),
    *both_commands("quoted", "300,000 rows with every cell quoted",
                   partial(inputs.scaled_table, shape=Shape(300_000, is_quoted=True))),
    *both_commands("thirty-years", "one row that spans 30 years", one_long_row),
    Case("many-partitions", "500,000 rows in no order into 10,000 partitions", many_partitions),
    Case("text-partitions", "a million rows split by a text column", text_partitions),
    Case("prorate", "300,000 rows with two amounts spread over their days", prorate),
    Case("job-disk", "the job on a real disk",
         partial(job, targets={"DuckDB": 1, "DuckDB, sync": 1}), on_disk=True),
]
TINY_CASES = both_commands("ten-rows", "ten rows", lambda lab: inputs.table(lab.inputs, Shape(10)))
