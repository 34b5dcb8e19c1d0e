"""The installed man page against the program's own help."""

import re
import subprocess

import pytest

from install.harness import DAYFERRY, output_of

OPTION = r"(?<![\w-])(?:--[a-z][a-z-]*|-[a-z]\b)"


@pytest.fixture
def page(prefix):
    result = subprocess.run(
        ["groff", "-man", "-Tascii", "-P-cbou", "-ww", prefix / "share/man/man1/dayferry.1"],
        capture_output=True, text=True, check=True)
    assert result.stderr == ""
    return result.stdout


def entries(page, section):
    """The lines of a section that stand at its margin."""
    body = re.search(rf"^{section}\n(.*?)^\S", page, re.M | re.S)[1]
    return re.findall(r"^ {5,7}(\S.*)", body, re.M)


def commands():
    return re.findall(r"^  ([a-z]+) ", output_of(DAYFERRY, "--help"), re.M)


def test_it_has_an_entry_for_every_command_and_no_other(page):
    assert [line.split()[0] for line in entries(page, "COMMANDS")] == commands() != []


def test_it_has_an_entry_for_every_option_and_no_other(page):
    helps = output_of(DAYFERRY, "--help")
    helps += "".join(output_of(DAYFERRY, command, "--help") for command in commands())
    described = " ".join(line for line in entries(page, "OPTIONS") if line.startswith("-"))
    assert set(re.findall(OPTION, described)) == set(re.findall(OPTION, helps)) != set()
