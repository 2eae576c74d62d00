"""The real Codex comes back as it was."""

from __future__ import annotations

import json
import os
import select
import shutil
import signal
import subprocess
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mock import call, say
from run import OUT, wait_for

if TYPE_CHECKING:
    from run import Rig

TOWPATH = str(OUT / "towpath")
RESTRICTION = ("--disable", "shell_tool")


def recovery(rig: Rig) -> None:
    """Codex is killed, and the next client sweeps its lock away. `restore` still brings it back, with its profile
    and its restriction. So does `resume`, and so does `restore` when no command saw it open."""

    def towpath(*arguments: str) -> Any:
        return json.loads(subprocess.check_output([TOWPATH, *arguments, "--json"], env=rig.env))

    def crash() -> None:
        terminal = int(rig.tmux("display", "-p", "-t", "ui", "#{pane_pid}"))
        record = rig.home / "app-server-daemon/daemon.pid"
        daemons = [json.loads(record.read_text())["pid"]] if record.exists() else []
        for pid in (pid for pid in [terminal, *daemons] if Path(f"/proc/{pid}/cwd").exists()):
            handle = os.pidfd_open(pid)
            os.kill(pid, signal.SIGKILL)
            wait_for("it to end", lambda handle=handle: select.select([handle], [], [], 0)[0])
        wait_for("its window to close", lambda: "ui" not in rig.tmux("list-sessions", "-F", "#S").split())

    def start_another(prompt: str) -> None:
        rig.open(web, "-m", "gpt-5.5")
        rig.turn(prompt, say("Hello."))
        rig.tmux("rename-session", "-t", "ui", prompt)
        assert not (rig.home / f"thread-writer-locks/{thread}.lock").exists()

    def probe(name: str) -> None:
        wait_for("the conversation on screen", lambda: "Hello from the start" in rig.screen())
        time.sleep(2)
        rig.turn(f"Leave the mark {name}", call("exec_command", cmd=f"touch {name}"), say("Tried."))
        assert not Path(api, name).exists(), f"the shell was there after {name}"

    api, web = rig.repo("api"), rig.repo("web")
    rig.env["TOWPATH_HOME"] = f"{rig.env['HOME']}/towpath"
    rig.write(rig.home / "work.config.toml", 'model = "gpt-5.5"\n')
    rig.tmux("new-session", "-d", "-s", "shell")
    rig.env["TMUX"] = rig.tmux("display", "-p", "#{socket_path},0,0").strip()
    rig.open(api, "-p", "work", *RESTRICTION)
    rig.turn("Hello from the start", say("Hello."))
    thread = rig.newest()
    assert towpath("show", thread)["launch"]["arguments"] == ["-p", "work", *RESTRICTION]

    crash()
    start_another("second")
    (row,) = towpath("restore", "--yes")["sessions"]
    assert (row["id"], row["outcome"], row["tmux_session"]) == (thread, "opened", "ui"), row
    probe("restore")
    rig.tmux("kill-session", "-t", "second")

    crash()
    subprocess.run([TOWPATH, "resume", thread], env=rig.env, check=True)
    probe("resume")

    crash()
    subprocess.run([TOWPATH, "resume", thread, "--no-replay", "--", "-p", "work"], env=rig.env, check=True)
    wait_for("the conversation on screen", lambda: "Hello from the start" in rig.screen())
    time.sleep(2)
    rig.turn("Leave the last mark", call("exec_command", cmd="touch unrestricted"), say("Left."))
    assert Path(api, "unrestricted").exists(), "the client keeps the restriction by itself"

    crash()
    shutil.rmtree(rig.env["TOWPATH_HOME"])
    start_another("third")
    offered = {row["id"]: (row["reason"], row["certain"]) for row in towpath("restore")["sessions"]}
    assert offered[thread] == ("active_before_daemon_ended", False), offered
