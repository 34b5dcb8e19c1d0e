"""What holds, and what does not, when runs of one job do not share a ledger."""

import shutil

import pytest

from install.harness import FIRST_BUDGETS, VENDOR_FILES, files_in, put

FIRST_FILE = "campaigns_20250107.csv"


def start(site, state, *options, day="2025-01-06"):
    return site.start("vendor-drop", "--date", day, "--state", site.home / state, *options)


def run(site, state, *options):
    return start(site, state, *options).wait()


def correct(site, old, new):
    put(site.server.root / "outbox" / FIRST_FILE,
        (VENDOR_FILES / FIRST_FILE).read_bytes().replace(old, new), mtime=1.1e9)


@pytest.fixture
def delivered(site):
    """The first date, delivered from the state folder `first`."""
    site.drop(7)
    assert run(site, "first") == 0
    return site


def test_dates_run_in_parallel_give_what_one_run_gives(site):
    site.drop(*range(7, 14))
    days = [f"2025-01-{day:02}" for day in range(6, 10)]
    runs = [start(site, day, day=day) for day in days]
    assert [process.wait() for process in runs] == [0] * len(days)
    in_parallel = files_in(site.warehouse)
    shutil.rmtree(site.warehouse)
    assert site.run("vendor-drop", "--from", days[0], "--to", days[-1]) == 0
    assert files_in(site.warehouse) == in_parallel != {}


def test_a_race_for_one_date_leaves_whole_files(site):
    site.drop(7)
    states = ["a", "b", "c", "d"]
    runs = [start(site, state) for state in states]
    assert {process.wait() for process in runs} <= {0, 1}
    assert [run(site, state) for state in states] == [0] * len(states)
    assert site.daily_budgets() == FIRST_BUDGETS


def test_identical_files_in_place_are_accepted_untouched(delivered):
    def inodes():
        return {path: path.stat().st_ino for path in delivered.warehouse.glob("*/*")}

    before = inodes()
    assert run(delivered, "second") == 0
    assert inodes() == before


def test_a_collected_file_is_sent_again_only_from_another_state_folder(delivered):
    shutil.rmtree(delivered.warehouse)
    assert run(delivered, "first") == 0
    assert delivered.daily_budgets() == []
    assert run(delivered, "second") == 0
    assert delivered.daily_budgets() == FIRST_BUDGETS


def test_a_correction_needs_the_state_folder_that_delivered(delivered):
    correct(delivered, b"45.50", b"50.00")
    assert run(delivered, "second") == 1
    assert delivered.daily_budgets() == FIRST_BUDGETS
    assert run(delivered, "first") == 0
    assert delivered.daily_budgets() == FIRST_BUDGETS[:3] + [("102", "2025-01-08", "50.00")]


def test_replacing_from_another_state_folder_leaves_stale_outputs(delivered):
    correct(delivered, b"2025-01-09", b"2025-01-08")
    assert run(delivered, "second", "--set", "destination.if_exists=replace") == 0
    assert delivered.daily_budgets() == [
        ("101", "2025-01-07", "50.00"), ("101", "2025-01-08", "50.00"), *FIRST_BUDGETS[2:]]


def test_an_encrypted_file_in_place_is_not_recognised(site, key_ring):
    def export(state):
        put(site.home / "exports/orders_2025-01-06.csv", b"order_id,market,amount\n1,DE,9.90\n")
        return site.run("partner-export", "--date", "2025-01-06", "--state", site.home / state,
                        "--set", "source.after=keep")

    assert export("first") == 0
    sent = files_in(site.server.root / "inbox")
    assert export("second") == 1
    assert files_in(site.server.root / "inbox") == sent
