"""The private namespaces in which a real client runs, out of reach of the network and of the real home."""

from __future__ import annotations

import argparse
import os
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

HOME = Path("/home/dev")
# Where a scenario sees the folder given as `--out`.
OUT = Path("/home/.out")
UID = 1000
ADMIN_ENV = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}


def parse_in_namespaces(
    parser: argparse.ArgumentParser, unshare_flags: Sequence[str], env: Mapping[str, str] = ADMIN_ENV
) -> argparse.Namespace:
    """Parses the command line, and restarts the program in new namespaces with only `env`. Returns only there."""
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.inside and os.getpid() == 1:
        return options
    # As pid 1, the rig takes every process that a scenario started with it when it ends.
    unshare = ["unshare", "--mount", "--net", "--pid", "--fork", "--mount-proc", "--kill-child", *unshare_flags]
    again = ["/usr/bin/python3", "-Bu", sys.argv[0], "--inside", *sys.argv[1:]]
    os.execvpe("unshare", unshare + again, env)


def isolate(hidden: Sequence[str], writable: Mapping[Path, Path], read_only: Mapping[Path, Path]) -> None:
    """Starts loopback, empties /home and the `hidden` folders, and shows each mapping's values at its keys.

    The repository may be under one of those folders, so import everything first.
    """
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    # A descriptor still leads to its folder once the path is hidden.
    descriptors = {target: os.open(source, os.O_PATH) for target, source in {**writable, **read_only}.items()}
    for folder in filter(os.path.isdir, ["/home", *hidden]):
        mount("-t", "tmpfs", "tmpfs", folder)
    for target, descriptor in descriptors.items():
        target.mkdir(parents=True)
        mount("--bind", f"/proc/{os.getpid()}/fd/{descriptor}", str(target))
        if target in read_only:
            mount("-o", "remount,bind,ro", str(target))
    HOME.mkdir(exist_ok=True)
    os.chdir(HOME)


def become_ordinary_user() -> None:
    """Gives up root for the user `dev` of the host `devbox`, who owns HOME and OUT. Needs `unshare --uts`."""
    socket.sethostname("devbox")
    stand_ins = {"passwd": f"dev:x:{UID}:{UID}::{HOME}:/bin/bash\n", "machine-id": "0" * 31 + "1\n"}
    for name, text in stand_ins.items():
        if Path("/etc", name).exists():
            Path(f"/home/.{name}").write_text(text)
            mount("--bind", f"/home/.{name}", f"/etc/{name}")
    os.chown(HOME, UID, UID)
    os.chown(OUT, UID, UID)
    os.setgroups([])
    os.setgid(UID)
    os.setuid(UID)


def mount(*arguments: str) -> None:
    # Otherwise `mount` turns a descriptor back into its path, which may be hidden.
    subprocess.run(["mount", "--no-canonicalize", *arguments], check=True)
