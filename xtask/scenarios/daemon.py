"""Checks and measures the daemon by itself. Usage: daemon.py FUNCTION TOWPATH"""

from __future__ import annotations

import json
import os
import plistlib
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PASSES, PULL_REQUESTS, IDLE_SECONDS = 1000, 20, 20


def service_files(program: str, home: Path) -> None:
    """Each manager's own parser reads its file, with paths that need every kind of escape."""
    odd = home / "a 100% <odd> & $HOME"
    odd.mkdir()
    copy, data = shutil.copy(program, odd / "towpath"), str(odd / 'say "it\'s" \\')
    env = {"HOME": str(home), "TOWPATH_HOME": data, "PATH": "/usr/bin:relative", "GH_TOKEN": "secret"}

    def printed(manager: str) -> bytes:
        return subprocess.check_output([copy, "daemon", "install", "--print", manager], env=env)

    agent = plistlib.loads(printed("launchd"))
    assert agent["ProgramArguments"] == [str(copy), "daemon", "run", "--quiet"], agent
    assert agent["EnvironmentVariables"] == {"HOME": str(home), "TOWPATH_HOME": data, "PATH": "/usr/bin"}, agent

    unit = home / "towpath.service"
    unit.write_bytes(printed("systemd"))
    verify = ["systemd-analyze", "verify", "--user", str(unit)]
    env = {"HOME": str(home), "XDG_RUNTIME_DIR": str(home), "PATH": os.environ["PATH"]}
    done = subprocess.run(verify, env=env, capture_output=True, text=True)
    assert done.returncode == 0 and "towpath" not in done.stderr, done
    os.unlink(copy)
    assert subprocess.run(verify, env=env, capture_output=True).returncode != 0


def soak(program: str, home: Path) -> None:
    """A script answers for `gh`, and another pull request has changed at each pass."""
    none = {"nodes": [], "pageInfo": {"hasNextPage": False}}
    repository, opened = {"nameWithOwner": "o/r"}, "2026-03-01T00:00:00Z"
    activity = {
        "id": "", "body": "Words. " * 200, "commits": none, "comments": none, "reviews": none, "reviewThreads": none,
        "reviewRequests": {**none, "nodes": [{"requestedReviewer": {"login": "me"}}]}, "timelineItems": none,
    }
    pulls = [
        {"id": str(number), "number": number, "title": "Change", "state": "OPEN", "isDraft": False, "createdAt": opened,
         "updatedAt": opened, "headRefName": "fix", "headRefOid": "", "baseRefName": "main", "author": {"login": "other"},
         "repository": repository, "comments": {"totalCount": 0}}
        for number in range(PULL_REQUESTS)
    ]

    def answer(name: str, data: object) -> None:
        (home / name).write_text(json.dumps({"data": data}))

    answer("viewer", {"item": {"login": "me"}})
    answer("details", {"nodes": [activity]})
    answer("search", {"item": none})
    (home / "gh").write_text('#!/bin/sh\nread -r asked\ncase $asked in *search*) cat ~/search;; *committedDate*) cat ~/details;; *) cat ~/viewer;; esac\n')
    (home / "gh").chmod(0o755)
    (home / "config.toml").write_text("[daemon]\ninterval_seconds = 3600\n")
    env = {"HOME": str(home), "TOWPATH_HOME": str(home), "PATH": f"{home}:/bin", "TMUX_TMPDIR": str(home)}
    daemon = subprocess.Popen([program, "daemon", "run", "--quiet"], env=env)

    def megabytes(field: str) -> float:
        return int(Path(f"/proc/{daemon.pid}/status").read_text().split(field)[1].split()[0]) * 1024 / 1e6

    def nanoseconds_run() -> int:
        return sum(int(file.read_text().split()[0]) for file in Path(f"/proc/{daemon.pid}/task").glob("*/schedstat"))

    try:
        time.sleep(1)
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(str(home / "state/daemon/daemon.sock"))
            events = client.makefile()
            client.sendall(b'{"command":"hello","version":1}\n')
            events.readline()
            for number in range(1, PASSES + 1):
                pulls[(number - 1) % PULL_REQUESTS]["title"] = f"Change {number}"
                answer("search", {"item": {**none, "nodes": pulls[:number]}})
                client.sendall(b'{"command":"refresh"}\n')
                report = json.loads(events.readline())
                assert not report["errors"] and report["waiting"] == min(number, PULL_REQUESTS), report
                if number in (100, 500, PASSES):
                    print(f"After {number} passes: {megabytes('VmRSS:'):.1f} MB")
        time.sleep(2)
        before = nanoseconds_run()
        time.sleep(IDLE_SECONDS)
        print(f"Peak {megabytes('VmHWM:'):.1f} MB. In {IDLE_SECONDS} s between passes it ran for {(nanoseconds_run() - before) / 1e6:.2f} ms")
    finally:
        daemon.terminate()
        daemon.wait()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"service_files": service_files, "soak": soak}[sys.argv[1]](sys.argv[2], Path(scratch).resolve())
