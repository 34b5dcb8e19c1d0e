"""SFTP servers on loopback for tests. Each is a context manager with the interface of Server."""

from . import behaviours
from .openssh import ChrootedOpenSSH, OpenSSH, RestrictedOpenSSH
from .others import Dropbear, ProFTPD, Rclone
from .relay import Relay
from .scripted import Scripted
from .server import Server, make_key

REAL_SERVERS = [OpenSSH, ChrootedOpenSSH, RestrictedOpenSSH, ProFTPD, Rclone, Dropbear]

__all__ = [
    "REAL_SERVERS", "ChrootedOpenSSH", "Dropbear", "OpenSSH", "ProFTPD", "Rclone", "Relay",
    "RestrictedOpenSSH", "Scripted", "Server", "behaviours", "make_key",
]
