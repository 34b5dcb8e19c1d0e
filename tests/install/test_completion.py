"""Presses Tab in real shells, with the installed completion files."""

import os
import pty
import subprocess

import pytest

SHELLS = {
    "bash": (["bash", "--norc", "-i"], "source {}/share/bash-completion/completions/dayferry"),
    "zsh": (["zsh", "-f", "-i"],
            "bindkey -e; fpath+={}/share/zsh/site-functions; autoload compinit; compinit -u -D"),
}
START_OF_LINE, END_OF_LINE = "\x01", "\x05"


def read_until(terminal, text):
    seen = b""
    while text not in seen:
        seen += os.read(terminal, 4096)


def after_typing(shell, keys, prefix, folder):
    """The words of the command line."""
    command, load = SHELLS[shell]
    environment = {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "HOME": str(folder),
                   "TERM": "vt100", "PS1": "ready>"}
    terminal, far_end = pty.openpty()
    with subprocess.Popen(command, stdin=far_end, stdout=far_end, stderr=far_end, cwd=folder,
                          env=environment, start_new_session=True) as process:
        try:
            read_until(terminal, b"ready>")
            os.write(terminal, f"{load.format(prefix)}; PS1=load''ed\n".encode())
            read_until(terminal, b"loaded")
            os.write(terminal, f"{keys}{START_OF_LINE}echo {END_OF_LINE} >line; "
                     "echo writ''ten\n".encode())
            read_until(terminal, b"written")
        finally:
            process.kill()
            os.close(terminal)
            os.close(far_end)
    return (folder / "line").read_text().strip()


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("keys, line", [
    ("sta\t", "status"),
    ("--vers\t", "--version"),
    ("run --dry\tx", "run --dry-run x"),
    ("run --da\tx", "run --date=x"),
    ("watch --ev\t5m", "watch --every=5m"),
    ("trust --fi\tx", "trust --fingerprint=x"),
    ("run --ev\t", "run --ev"),
    ("run --set source.offs\t1", "run --set source.offset=1"),
    ("run --set=a=b --set=destination.if_\tx", "run --set=a=b --set=destination.if_exists=x"),
    ("run --set source.key=camp\t", "run --set source.key=campaigns.yaml"),
    ("run --json camp\t", "run --json campaigns.yaml"),
])
def test_tab(prefix, tmp_path, shell, keys, line):
    (tmp_path / "campaigns.yaml").touch()
    assert after_typing(shell, f"dayferry {keys}", prefix, tmp_path) == f"dayferry {line}"
