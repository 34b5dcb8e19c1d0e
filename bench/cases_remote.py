"""Listings, backfills, runs with nothing to do, and harder links."""

from dataclasses import replace
from functools import partial

import inputs
import tally
import tools
from cases_main import copy_feed, job_remote, large_file, small_files
from inputs import Shape
from lab import FAR, FAR_RCLONE, LOOPBACK, VERY_FAR, WINDOW_BOUND, Lab, Link
from tools import EXPAND, chain, dayferry_run
from trial import Case, Contender, Trial

LEDGER_DAYS = 3650
OUTPUTS_PER_DAY = 274


def listing(lab: Lab, count: int, link: Link | None, is_local: bool = False) -> Trial:
    folder, save = inputs.crowded_folder(lab.inputs, range(count)), f" >{lab.out}/listing"
    if is_local:
        return Trial(tools.dayferry_ls(lab, folder) + save,
                     [Contender("ls -l", f"ls -l {folder}{save}")], count, tally.names)
    account = lab.account(link)
    return Trial(tools.dayferry_ls(lab, folder, account) + save,
                 [Contender("sftp ls -l", tools.sftp(account, f"ls -l {folder}") + save)],
                 count, tally.names)


def dated_folders(lab: Lab) -> Trial:
    feed = inputs.feed(lab.inputs, lab.scaled(365), name="{}/rows.csv")
    return copy_feed(lab, feed, FAR, up=False, targets={"rclone": 1, "asyncssh": 1})


def backfill(lab: Lab) -> Trial:
    feed, account, staged = inputs.year_feed(lab), lab.account(FAR), lab.work / "staged"
    rows = f"SELECT *, parse_filename(filename, true) AS source {tools.sql_rows(staged / '*.csv')}"
    peer = chain(tools.asyncssh_copy(account, feed.folder, staged),
                 tools.duckdb(tools.sql_expanded(rows), lab.out, "PARTITION_BY (source)",
                              "OVERWRITE_OR_IGNORE"))
    return Trial(dayferry_run(lab, feed.pattern, "source={{source}}/rows.csv", *EXPAND,
                              *feed.backfill, down=account),
                 [Contender("asyncssh, DuckDB", peer)], feed.expanded_rows)


def ten_rows(lab: Lab) -> Trial:
    path, account = inputs.table(lab.inputs, Shape(10)).path, lab.account(FAR)
    peer = chain(tools.sftp(account, f"get {path} {lab.work}"),
                 tools.sftp(account, f"put {lab.work / path.name} {lab.out}"))
    return Trial(dayferry_run(lab, path, "", down=account, up=account),
                 [Contender("sftp, sftp", peer)], path.parent, tally.copies)


def up_to_date(lab: Lab) -> Trial:
    feed = inputs.year_feed(lab)
    first = copy_feed(lab, feed, FAR, up=False, targets={"lftp": 1, "rclone": 1})
    # The peers know a file by its size and time, so a plain copy brings them up to date.
    peers = [replace(peer, primer=f"cp -p {feed.folder}/* {lab.out}") for peer in first.peers]
    daily = dayferry_run(lab, feed.pattern, "", *feed.today, down=lab.account(FAR))
    return replace(first, ours=daily, peers=peers, primer=chain(first.ours, daily))


def full_ledger(lab: Lab) -> Trial:
    one_row = Shape(1, OUTPUTS_PER_DAY, OUTPUTS_PER_DAY, OUTPUTS_PER_DAY)
    feed, account = inputs.feed(lab.inputs, lab.scaled(LEDGER_DAYS), one_row), lab.account(LOOPBACK)
    inputs.add_names(feed.folder, range(lab.scaled(200_000) - feed.days))
    run = partial(dayferry_run, lab, feed.pattern, "{{data_date}}/{{date}}.csv", *EXPAND,
                  down=account)
    # The partner collects every output, so anything that is sent again shows.
    primer = chain(run(*feed.backfill),
                   f"test $(find {lab.out} -type f -delete -print | wc -l) = {feed.expanded_rows}",
                   run(*feed.today))
    floor = tools.sftp(account, f"ls -l {feed.folder}") + " >/dev/null"
    return Trial(run(*feed.today), [Contender("sftp ls -l", floor)], 0, primer=primer)


CASES = [
    Case("ls-local", "a local listing of 200,000 names",
         lambda lab: listing(lab, lab.scaled(200_000), LOOPBACK, is_local=True)),
    Case("ls-loopback", "a listing of 200,000 names on loopback",
         lambda lab: listing(lab, lab.scaled(200_000), LOOPBACK)),
    # sftp takes a round trip for each hundred names, which would be 100 s for 200,000.
    Case("ls-far", "a listing of 10,000 names at 50 ms",
         lambda lab: listing(lab, lab.scaled(10_000), FAR)),
    Case("ls-ten-far", "a listing of ten names at 50 ms", partial(listing, count=10, link=FAR)),
    Case("ten-rows-far", "ten rows, SFTP to SFTP at 50 ms", ten_rows),
    Case("dated-folders", "a file from each of 365 dated folders at 50 ms", dated_folders),
    Case("backfill", "365 files fetched at 50 ms and expanded", backfill),
    Case("up-to-date", "nothing new among 365 files at 50 ms", up_to_date),
    Case("full-ledger", "nothing new among 200,000 names, after ten years and a million outputs",
         full_ledger),
    Case("files-down-150ms", "365 files of 20 kB down at 150 ms",
         partial(small_files, link=VERY_FAR, up=False, targets={"asyncssh": 1})),
    Case("files-up-150ms", "365 files of 20 kB up at 150 ms",
         partial(small_files, link=VERY_FAR, up=True, targets={"asyncssh": 1})),
    Case("job-150ms", "a quarter of the job, SFTP to SFTP at 150 ms",
         partial(job_remote, link=VERY_FAR, targets={"lftp, DuckDB, asyncssh": 1}), scale=0.25),
    Case("job-rclone-server", "the job, SFTP to SFTP at 50 ms, on rclone's server",
         partial(job_remote, link=FAR_RCLONE, targets={"lftp, DuckDB, lftp": 1})),
    Case("files-down-rclone-server", "365 files of 20 kB down at 50 ms, from rclone's server",
         partial(small_files, link=FAR_RCLONE, up=False, targets={"lftp": 1, "asyncssh": 1})),
    Case("files-up-rclone-server", "365 files of 20 kB up at 50 ms, to rclone's server",
         partial(small_files, link=FAR_RCLONE, up=True, targets={"lftp": 1, "asyncssh": 1})),
    Case("files-up-loopback", "365 files of 20 kB up on loopback",
         partial(small_files, link=LOOPBACK, up=True, targets={"lftp": 1, "asyncssh": 1})),
    # sftp has one connection, so only several sessions can be twice as fast.
    Case("window-down", "128 MiB down at 50 ms, with a TCP window of 1 MiB",
         partial(large_file, mib=128, link=WINDOW_BOUND, up=False,
                 targets={"sftp": 2, "lftp pget": 1, "lftp pget, 4 connections": 1})),
    Case("window-up", "128 MiB up at 50 ms, with a TCP window of 1 MiB",
         partial(large_file, mib=128, link=WINDOW_BOUND, up=True, targets={"sftp": 2})),
]
