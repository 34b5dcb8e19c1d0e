"""Jobs that are edited, pointed at themselves, or run on a pretended day."""

import pytest

from feed import EXPAND, HEADER
from servers import Relay

A = "a,2025-01-01,2025-01-02\n"
B = "b,2025-01-02,2025-01-03\n"
C = "c,2025-01-02,2025-01-02\n"
DAY = "2025-01-01"


def ids(outputs):
    return sorted(line[0] for text in outputs.values() for line in text.splitlines()[1:])


@pytest.mark.parametrize("remote", [False, True])
def test_naming_the_source_to_end_a_clash_doubles_nothing(feed, sshd, remote):
    feed.job("{{today}}", "{{date|d}}/data.csv", EXPAND, vendor=sshd if remote else None)
    feed.drop(DAY, HEADER + A)
    feed.run(1)
    feed.drop("2025-01-02", HEADER + B)
    feed.run(2, code=1)
    feed.set({"destination.url": "out/{{date|d}}/{{source}}.csv"}).run(2, "--accept-changes")
    assert feed.run(2).counts == {"unchanged": 2}
    feed.drop(DAY, HEADER + A + C)
    feed.run(2)
    assert ids(feed.outputs()) == list("aabbc")


def test_a_late_part_after_a_change_to_merging_doubles_nothing(feed):
    feed.job("{{today}}_*", "{{source}}.csv").drop(f"{DAY}_a", HEADER + A)
    feed.run(1)
    feed.set({"destination.url": "out/{{date}}.csv"}).drop(f"{DAY}_b", HEADER + B)
    feed.run(1, "--accept-changes")
    assert ids(feed.outputs()) == list("ab")


def test_a_renamed_host_is_not_sent_what_it_has_had(feed, sshd):
    feed.job("{{today}}", "{{date|d}}.csv", EXPAND, partner=sshd).drop(DAY, HEADER + A)
    feed.run(1)
    feed.collect()
    with Relay(sshd) as same:
        feed.job("{{today}}", "{{date|d}}.csv", EXPAND, partner=same).drop(DAY, HEADER + A + C)
        feed.run(1, "--accept-changes")
    assert list(feed.outputs()) == ["02.csv"]


def test_a_wider_source_knows_its_files(feed):
    feed.job("eu/{{today}}", "{{source}}").drop(f"eu/{DAY}")
    feed.run(1)
    feed.collect()
    feed.set({"source.url": "in/*/{{today}}"})
    assert feed.run(1, "--accept-changes").counts == {"unchanged": 1}


def test_force_into_a_new_folder_leaves_the_old_one(feed):
    feed.job("{{today}}", "old/").drop(DAY)
    feed.run(1)
    feed.set({"destination.url": "out/new/"}).run(1, "--accept-changes", "--force")
    assert list(feed.outputs()) == [f"new/{DAY}", f"old/{DAY}"]


def test_force_moves_a_delivery_to_the_date_of_a_new_offset(feed):
    feed.job("{{today}}", "{{date}}").drop("2025-01-02")
    feed.run(2)
    assert "--force" in feed.run(2, "--offset", -1, "--date", DAY).err
    feed.run(2, "--offset", -1, "--date", DAY, "--force")
    assert feed.outputs() == {DAY: "2025-01-02"}


@pytest.mark.parametrize("pretended", ["2030-01-01", "2025-01-01"])
def test_a_pretended_day_swallows_no_version(feed, pretended):
    feed.job("x", "")
    for number, today in enumerate([1, 5, pretended, 6]):
        feed.drop("x", str(number))
        feed.run(today)
        assert feed.outputs() == {"x": str(number)}


def test_a_first_run_in_the_future_does_not_bar_catching_up(feed):
    feed.job("{{today}}", "", {"source.expect": "never"}).run("2999-01-01")
    feed.run(1)
    feed.drop("2025-01-02")
    assert feed.run(3).counts == {"delivered": 1}


def test_older_folders_are_reported(feed):
    feed.job("{{today}}/x", "")
    for day in (1, 2):
        feed.drop(f"2025-01-0{day}/x")
    assert feed.run(2).report["older_matches"] == 1
    feed.run(2, "--date", DAY)
    assert feed.run(2).report["older_matches"] == 0


@pytest.mark.parametrize("settings", [
    {"destination.url": "in/", "source.after": "delete"},
    {"destination.url": "link/", "source.after": "delete"},
    {"source.after.move": "link/"}])
def test_an_input_is_never_taken_for_its_own_copy(feed, settings):
    feed.job("*", "", settings).drop("a")
    (feed.folder / "link").symlink_to("in")
    feed.run(1, code=1)
    assert feed.inputs() == {"a": "a"}


def test_our_outputs_are_known_under_another_spelling(feed, sshd):
    feed.job("**", "", {"source.settle": 0}, sshd, sshd).drop("a")
    feed.set({"destination.url": sshd.url().replace("/~/", f"{feed.inbox}/out/")})
    for _ in range(2):
        feed.run(1)
    assert list(feed.inputs()) == ["a", "out/a"]


def test_a_job_that_stops_loading_is_recorded_and_alerted(feed):
    feed.job("*", "", {"hooks.on_failure": ["touch", "alerted"]}).run(1)
    feed.set({"source.password": "${NOT_SET}"}).run(1, "--metrics", "m.prom", code=2)
    assert (feed.folder / "alerted").exists()
    assert 'exit_code{feed="feed"} 2' in (feed.folder / "m.prom").read_text()
