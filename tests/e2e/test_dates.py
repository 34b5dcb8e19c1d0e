"""Which files a run takes, under which dates, and when one counts as missing."""

import datetime
import zoneinfo

import pytest

from feed import EXPAND, HEADER

DAILY = "s_{{today|Ymd}}.csv"
BY_DATE = "{{date}}.csv"


def name(day):
    return f"s_202501{day:02}.csv"


def days_of(outputs):
    return [int(path[8:10]) for path in outputs]


@pytest.mark.parametrize("offset, date, file_day", [
    (-1, "2025-01-02", 3), (-1, "2024-12-31", 1), (0, "2025-01-02", 2), (0, "2025-01-06", 6),
    (1, "2025-01-02", 1), (1, "2025-01-07", 6), (-2, "2025-01-02", 4), (-2, "2024-12-30", 1)])
def test_offset_finds_the_file_of_a_data_date(feed, sshd, offset, date, file_day):
    feed.job(DAILY, BY_DATE, vendor=sshd)
    for day in range(1, 7):
        feed.drop(name(day))
    feed.run(20, "--date", date, "--offset", offset)
    assert feed.outputs() == {f"{date}.csv": name(file_day)}


@pytest.mark.parametrize("offset, date, wanted", [
    (-1, "2025-01-06", "s_20250107.csv"), (0, "2025-01-07", "s_20250107.csv"),
    (1, "2025-01-01", "s_20241231.csv"), (-2, "2025-01-05", "s_20250107.csv")])
def test_an_absent_file_is_named_and_nothing_is_written(feed, sshd, offset, date, wanted):
    feed.job(DAILY, BY_DATE, {"source.offset": offset}, vendor=sshd)
    for day in range(1, 7):
        feed.drop(name(day))
    result = feed.run(20, "--date", date, code=3)
    assert wanted in result.err and "Nearest names: s_2025010" in result.err
    assert [missing["data_date"] for missing in result.report["missing"]] == [date]
    assert feed.outputs() == {}


def test_todays_file_is_found_and_older_ones_are_reported(feed):
    feed.job("sales_data_{{today|Ymd}}.csv", "")
    for day in ("20191231", "20200101", "20200102"):
        feed.drop(f"sales_data_{day}.csv")
    result = feed.run("2020-01-01")
    assert list(feed.outputs()) == ["sales_data_20200101.csv"]
    assert result.report["older_matches"] == 1 and "source.since" in result.err


@pytest.mark.parametrize("row, settings, dates", [
    ("700,2023-04-01,2023-04-07", {}, [f"2023-04-0{day}" for day in range(1, 8)]),
    ("700,2023-06-01,", {"transform.expand.count": 3}, [f"2023-06-0{day}" for day in (1, 2, 3)]),
    ("700,2025-01-01,2025-01-31", {}, [f"2025-01-{day:02}" for day in range(1, 32)])])
def test_a_range_gives_a_row_a_day(feed, row, settings, dates):
    feed.job(DAILY, "all.csv", {**EXPAND, **settings}).drop(name(1), f"{HEADER}{row}\n")
    feed.run(1)
    assert feed.outputs()["all.csv"].splitlines()[1:] == [f"{row},{date}" for date in dates]


def test_a_backfill_writes_the_names_of_the_daily_runs(feed):
    feed.job("{{yesterday|Y/m}}/s_{{yesterday|d}}.csv", "{{today}}_{{1m1|Ym}}_{{data_date}}.csv")
    feed.drop("2024/12/s_31.csv")
    feed.drop("2025/01/s_01.csv")
    feed.run("2025-06-01", "--from", "2024-12-31", "--to", "2025-01-01")
    assert list(feed.outputs()) == ["2025-01-01_202412_2024-12-31.csv",
                                    "2025-01-02_202412_2025-01-01.csv"]


def test_any_day_of_a_month_selects_its_file(feed):
    feed.job("{{1m1|Ym}}.csv", BY_DATE).drop("202412.csv")
    feed.run(20, "--date", "2024-12-17")
    assert list(feed.outputs()) == ["2024-12-01.csv"]
    assert feed.run(20).counts == {"unchanged": 1}
    assert "202501.csv" in feed.run("2025-02-01", code=3).err


def test_runs_catch_up_after_downtime_and_look_back(feed):
    feed.job(DAILY, BY_DATE, {"source.lookback": 2}).drop(name(1))
    feed.run(1)
    for day in (2, 3, 10):
        feed.drop(name(day))
    feed.run(10)
    assert days_of(feed.outputs()) == [1, 2, 3, 10]
    feed.drop(name(8), mtime=1000)
    feed.drop(name(7))
    assert feed.run(10).report["older_matches"] == 1
    assert days_of(feed.outputs()) == [1, 2, 3, 8, 10]


def test_since_reaches_back_however_far_it_is_moved(feed):
    feed.job(DAILY, BY_DATE, {"source.lookback": 1, "source.since": "2025-01-05"})
    for day in (2, 4, 5, 20):
        feed.drop(name(day))
    feed.run(20)
    assert days_of(feed.outputs()) == [5, 20]
    feed.set({"source.since": "2025-01-03"}).run(20)
    assert days_of(feed.outputs()) == [4, 5, 20]


def test_a_failed_listing_is_no_absence_and_loses_no_day(feed):
    feed.job(DAILY, BY_DATE, {"source.lookback": 0}).drop(name(1))
    feed.run(1)
    feed.drop(name(2))
    feed.inbox.rename(feed.folder / "away")
    assert feed.run(5, code=1).report["missing"] == []
    (feed.folder / "away").rename(feed.inbox)
    feed.run(6, code=3)
    assert days_of(feed.outputs()) == [1, 2]


def test_an_unfinished_delivery_is_retried_whatever_its_age(feed):
    feed.job("{{today}}/s.csv", BY_DATE, {"source.expect": "never"}).drop("2025-01-01/s.csv")
    (feed.outbox / "2025-01-01.csv").write_text("in the way")
    feed.run(1, code=1)
    feed.run("2025-06-01", code=1)
    feed.collect()
    assert feed.run("2026-01-01").counts == {"delivered": 1}


def test_only_the_latest_due_day_decides_the_exit_code(feed):
    feed.job(DAILY, BY_DATE, {"source.expect": ["mon", "thu", "fri"]})
    feed.run(2, code=3)
    assert name(3) in feed.run(4, code=3).err  # a Saturday, and Friday's is still due
    feed.drop(name(3)).touch()
    feed.set({"source.settle": 0}).run(5)
    (feed.inbox / name(3)).unlink()
    feed.run(5)
    result = feed.run(9, "--from", "2025-01-01", "--to", "2025-01-07", code=3)
    assert [date["data_date"] for date in result.report["missing"]] == ["2025-01-02", "2025-01-06"]


def test_a_file_is_not_missing_before_its_time(feed):
    hour = datetime.datetime.now(datetime.timezone.utc).hour
    where_it_is_noon = f"Etc/GMT{hour - 12:+}"
    feed.job(DAILY, BY_DATE, {"timezone": where_it_is_noon}).drop(name(1))
    feed.run(1)
    feed.set({"source.due": "15:00"}).run(2)
    feed.set({"source.due": "09:00"}).run(2, code=3)


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Etc/GMT+12"])
def test_the_timezone_decides_which_day_it_is(feed, zone):
    before = datetime.datetime.now(zoneinfo.ZoneInfo(zone)).date()
    rendered = feed.call("render", "{{today}}", "--set", f"timezone={zone}").out.strip()
    after = datetime.datetime.now(zoneinfo.ZoneInfo(zone)).date()
    assert rendered in (str(before), str(after))


def test_an_undated_name_takes_the_day_on_which_each_version_is_first_seen(feed):
    feed.job("export.csv", BY_DATE, {"source.offset": -1}).drop("export.csv", "one")
    feed.run(2)
    feed.drop("export.csv", "one")
    assert "no new version" in feed.run(3, code=3).err
    feed.drop("export.csv", "two")
    feed.run(4)
    assert feed.outputs() == {"2025-01-01.csv": "one", "2025-01-03.csv": "two"}
