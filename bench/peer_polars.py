"""A peer: expands date ranges into daily partitions with Polars' streaming engine."""

import sys

import polars as pl


def main() -> None:
    source, target = sys.argv[1:]
    start, end = (pl.col(name).str.to_date("%Y-%m-%d") for name in ("start_date", "end_date"))
    rows = pl.scan_csv(source, infer_schema=False).with_columns(date=pl.date_ranges(start, end))
    rows.explode("date").sink_csv(pl.PartitionBy(target, key="date"), mkdir=True,
                                  maintain_order=False)


if __name__ == "__main__":
    main()
