"""A real client is killed, and the next one sweeps its record away. `restore` still brings it back, with its
restriction and the caller's variables. So does `resume`, and so does `restore` after tmux ends unseen."""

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

from mock_api import bash
from run import DIALOGS, wait_for

if TYPE_CHECKING:
    from run import Rig

DENY = ("--disallowedTools", "Bash(touch:*)")
ACCOUNT = "account-of-the-caller"


def play(rig: Rig) -> None:
    def towpath(*arguments: str) -> Any:
        return json.loads(subprocess.check_output(["towpath", *arguments, "--json"], env=caller))

    def crash(pid: int) -> None:
        # A killed client is rightly taken for running until it has ended, and its pane has closed.
        handle = os.pidfd_open(pid)
        os.kill(pid, signal.SIGKILL)
        wait_for("the client to end", lambda: select.select([handle], [], [], 0)[0])
        wait_for("its pane to close", lambda: str(pid) not in rig.tmux("list-panes", "-aF", "#{pane_pid}").split())

    def restore() -> Any:
        (row,) = towpath("restore", "--yes")["sessions"]
        assert (row["id"], row["outcome"]) == (session, "opened"), row
        return row

    def is_ready(pane: str) -> bool:
        time.sleep(2)  # A dialog may still open, and ignores keys for a moment when it has.
        screen = rig.tmux("capture-pane", "-p", "-t", pane)
        answers = [keys for question, keys in DIALOGS.items() if question in screen]
        for key in answers[0] if answers else ():
            time.sleep(1)
            rig.tmux("send-keys", "-t", pane, key)
        return not answers and "mode on" in screen

    def probe(pane: str, name: str) -> None:
        """Has the agent run a denied command and an allowed one."""
        prompt = f"Leave the mark {name}"
        rig.script(prompt, bash(f"touch {name}"), bash(f'echo "$ACCOUNT" > {name}.env'), "Tried.")
        wait_for("the composer", lambda: is_ready(pane))
        rig.tmux("send-keys", "-t", pane, "-l", prompt)
        wait_for(prompt, lambda: rig.tmux("send-keys", "-t", pane, "Enter") or prompt in rig.mock.finished)
        time.sleep(1.5)
        assert not Path(api, name).exists(), f"the denied command ran after {name}"
        assert Path(api, f"{name}.env").read_text() == f"{ACCOUNT}\n"

    assert not Path("/.dockerenv").exists()
    # Nor does a client sweep where it sees only a few processes. These end with the rig.
    for _ in range(40):
        subprocess.Popen(["sleep", "900"])
    api, web, state = rig.repo("api"), rig.repo("web"), f"{rig.env['HOME']}/towpath"
    rig.prepare(web)
    rig.tmux("new-session", "-d", "-s", "shell")
    server = rig.tmux("display", "-p", "#{socket_path},0,0").strip()
    caller = {**rig.env, "TOWPATH_HOME": state, "TMUX": server, "ACCOUNT": ACCOUNT}

    first = rig.open(api, *DENY)
    first.ask("Hello", "Hello.")
    session = rig.new_id()
    assert towpath("show", session)["launch"]["arguments"] == list(DENY)
    bystander = rig.open(web)
    bystander.ask("Stay open", "Staying.")
    towpath("sessions")
    crash(first.pid)
    rig.open(web).quit()
    wait_for("the record to be swept", lambda: not (rig.config / f"sessions/{first.pid}.json").exists())
    assert towpath("sessions")["restorable"] == 1
    row = restore()
    assert (row["reason"], row["certain"]) == ("never_closed", True), row
    probe(row["pane"]["id"], "restore")
    assert ACCOUNT not in rig.sh("ps -eww -o args=") + rig.tmux("list-panes", "-a", "-F", "#{pane_start_command}")

    crash(row["pane"]["pid"])
    subprocess.run(["towpath", "resume", session, "--tmux", "again"], env=caller, check=True)
    probe("again:", "resume")

    bystander.quit()
    time.sleep(12)  # Any closer, and it might have gone down with tmux.
    rig.tmux("kill-server")
    wait_for("the clients to let go", lambda: not list(rig.config.glob("sessions/*.json")))
    shutil.rmtree(state)
    row = restore()
    assert (row["reason"], row["certain"]) == ("active_before_tmux_ended", False), row
