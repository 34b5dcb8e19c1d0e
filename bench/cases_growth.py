"""Work of ten times the size, beside dayferry itself doing the same work in ten runs.

The ratio stays near 1, or above it, unless time grows faster than the work.
"""

from collections.abc import Iterable
from pathlib import Path

import inputs
import tally
from cases_main import partition_by_date
from inputs import Shape, Table
from lab import LOOPBACK, Lab
from tools import EXPAND, chain, dayferry_ls, dayferry_run
from trial import Case, Contender, Trial

PIECES = range(10)
TARGET = 0.85


def in_pieces(commands: Iterable[str]) -> list[Contender]:
    return [Contender("dayferry, in ten runs", chain(*commands), TARGET)]


def joined(lab: Lab, tables: list[Table]) -> Table:
    bodies = (table.path.read_bytes().partition(b"\n")[2] for table in tables)
    path = inputs.write_file(inputs.new_folder(lab.inputs) / "rows.csv",
                             [f"{inputs.HEADER}\n".encode(), *bodies])
    return Table(path, sum(table.rows for table in tables),
                 sum(table.expanded_rows for table in tables))


def rows(lab: Lab) -> Trial:
    def run(source: Path, piece: int) -> str:
        return dayferry_run(lab, source, "date={{date}}/" + f"{piece}.csv", *EXPAND)

    tenth = inputs.scaled_table(lab, Shape(300_000))
    whole = joined(lab, [tenth for _ in PIECES])
    return Trial(run(whole.path, 0), in_pieces(run(tenth.path, piece) for piece in PIECES),
                 whole.expanded_rows)


def partitions(lab: Lab) -> Trial:
    days = lab.scaled(3000)
    tenths = [inputs.scaled_table(lab, Shape(30_000, days, longest_days=1, first_day=piece * days))
              for piece in PIECES]
    whole = joined(lab, tenths)
    return Trial(partition_by_date(lab, whole),
                 in_pieces(partition_by_date(lab, tenth) for tenth in tenths), whole.rows)


def files(lab: Lab) -> Trial:
    days = lab.scaled(365)
    feed, account = inputs.feed(lab.inputs, days * len(PIECES)), lab.account(LOOPBACK)

    def run(first: int, count: int) -> str:
        return dayferry_run(lab, feed.pattern, "", "--from", inputs.day_text(first),
                            "--to", inputs.day_text(first + count - 1), down=account)

    return Trial(run(0, feed.days), in_pieces(run(piece * days, days) for piece in PIECES),
                 feed.folder, tally.copies)


def names(lab: Lab) -> Trial:
    def run(first: int, count: int) -> str:
        folder = inputs.crowded_folder(lab.inputs, range(first, first + count))
        return dayferry_ls(lab, folder) + f" >>{lab.out}/listing"

    tenth = lab.scaled(20_000)
    whole = tenth * len(PIECES)
    return Trial(run(0, whole), in_pieces(run(piece * tenth, tenth) for piece in PIECES),
                 whole, tally.names)


CASES = [
    Case("growth-rows", "3 million rows expanded", rows),
    Case("growth-partitions", "30,000 partitions", partitions),
    Case("growth-files", "3,650 files down on loopback", files),
    Case("growth-names", "a listing of 200,000 names", names),
]
