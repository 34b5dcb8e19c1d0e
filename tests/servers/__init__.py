"""SFTP servers on loopback for tests. Each is a context manager with the interface of Server."""

from .openssh import OpenSSH
from .server import Server

__all__ = ["OpenSSH", "Server"]
