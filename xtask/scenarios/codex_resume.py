"""Scenarios for the Codex rig."""

from __future__ import annotations

import json
import os
import signal
import subprocess
from typing import TYPE_CHECKING, Any

from mock import call, say
from run import OUT, wait_for

if TYPE_CHECKING:
    from run import Rig

TOWPATH = str(OUT / "towpath")


def resume(rig: Rig) -> None:
    """The real Codex is seen running, is rejoined, is killed, and is reopened in its own folder."""

    def session() -> dict[str, Any]:
        (only,) = json.loads(subprocess.check_output([TOWPATH, "sessions", "--json"], env=rig.env))["sessions"]
        return only

    def becomes(state: str, activity: str | None) -> None:
        wait_for(f"{state}, {activity}", lambda: (session()["state"], session()["activity"]) == (state, activity))

    def kill_terminal() -> None:
        os.kill(int(rig.tmux("display", "-p", "-t", "ui", "#{pane_pid}")), signal.SIGKILL)
        wait_for("the terminal to close", lambda: not rig.tmux("list-sessions"))

    def reopen_from(folder: str) -> None:
        rig.program = TOWPATH
        rig.open(folder, "resume", session()["short_id"])
        wait_for("the conversation on screen", lambda: "Hello from the start" in rig.screen())

    api, web = rig.repo("my api"), rig.repo("web")
    rig.env["TOWPATH_HOME"] = f"{rig.env['HOME']}/towpath"
    rig.open(api, "-m", "gpt-5.5")
    rig.turn("Hello from the start", say("Hello."))
    becomes("running", "idle")

    kill_terminal()
    (daemon,) = session()["clients"]
    assert daemon["can_rejoin"], daemon
    reopen_from(web)
    assert session()["clients"][0]["pid"] == daemon["pid"], session()

    rig.turn("Run the slow job", call("exec_command", cmd="sleep 60", yield_time_ms=30000), wait=False)
    wait_for("the call to be written", lambda: rig.count("sleep 60"))
    becomes("running", "busy")
    kill_terminal()
    os.kill(daemon["pid"], signal.SIGKILL)
    becomes("resumable", None)
    assert session()["last_turn"] == "died_mid_tool", session()

    reopen_from(web)
    rig.turn("Leave a mark", call("exec_command", cmd="touch mark"), say("Left."))
    assert os.path.exists(f"{api}/mark") and not os.path.exists(f"{web}/mark")
    becomes("running", "idle")
    assert (session()["last_prompt"], session()["launch_cwd"]) == ("Leave a mark", api), session()
