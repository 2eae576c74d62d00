"""The real Claude Code is seen idle, waiting and busy, is killed, and is reopened in its own folder."""

from __future__ import annotations

import json
import os
import signal
import subprocess
from typing import TYPE_CHECKING, Any

from mock_api import bash
from run import wait_for

if TYPE_CHECKING:
    from run import Rig


def play(rig: Rig) -> None:
    def towpath(*arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(["towpath", *arguments], env=rig.env, capture_output=True, text=True)

    def session() -> dict[str, Any]:
        (only,) = json.loads(towpath("sessions", "--json").stdout)["sessions"]
        return only

    def becomes(state: str, activity: str | None) -> None:
        wait_for(f"{state}, {activity}", lambda: (session()["state"], session()["activity"]) == (state, activity))

    api, web = rig.repo("my api"), rig.repo("web")
    rig.env["TOWPATH_HOME"] = f"{rig.env['HOME']}/towpath"
    rig.settings["permissions"]["ask"] = ["Bash(touch:*)"]
    terminal = rig.open(api)
    # Otherwise the server ends with its last client, and may take the next one with it.
    rig.tmux("set", "-s", "exit-empty", "off")
    terminal.ask("Commit on a branch", bash("git switch -qc fix && git commit -q --allow-empty -m Quiet"), "Done.")
    becomes("running", "idle")
    short_id = session()["short_id"]
    refused = towpath("resume", short_id)
    assert refused.returncode == 1 and f"pid {terminal.pid}" in refused.stderr, refused

    slow = "touch marker && python3 -c 'import time; time.sleep(60)'"
    terminal.ask("Run the slow job", bash(slow), wait=False)
    becomes("running", "waiting")
    # The dialog ignores keys for a moment after it opens.
    wait_for("the permission to be given", lambda: terminal.keys("Enter") or session()["activity"] != "waiting")
    becomes("running", "busy")
    wait_for("the call to be written", lambda: "marker" in json.dumps(rig.transcripts()))
    os.kill(terminal.pid, signal.SIGKILL)
    becomes("resumable", None)

    made = rig.commit(api)["sha"]
    shown = json.loads(towpath("show", short_id, "--json").stdout)
    assert shown["session"]["last_turn"] == "died_mid_tool", shown
    assert shown["session"]["branch"] == "fix", shown
    assert [(commit["sha"], commit["relation"]) for commit in shown["evidence"]["commits"]] == [(made, "created")], shown

    reopened = rig.open(web, "resume", short_id, "--no-tmux", program="towpath")
    reopened.see("Commit on a branch")
    assert os.readlink(f"/proc/{reopened.pid}/cwd") == api
    reopened.ask("Carry on", "Carrying on.")
    becomes("running", "idle")
    assert (session()["last_prompt"], session()["clients"][0]["pid"]) == ("Carry on", reopened.pid), session()
