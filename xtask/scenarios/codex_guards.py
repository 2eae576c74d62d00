"""Scenarios in which the real Codex must not be mistaken for gone, nor a note for a person's draft."""

from __future__ import annotations

import json
import subprocess
from typing import TYPE_CHECKING, Any

from mock import call, say
from run import OUT, wait_for

if TYPE_CHECKING:
    from run import Rig

TOWPATH = str(OUT / "towpath")


def towpath(rig: Rig, cwd: str, *arguments: str) -> Any:
    return json.loads(subprocess.check_output([TOWPATH, *arguments, "--json"], env=rig.env, cwd=cwd, timeout=90))


def start(rig: Rig) -> tuple[str, str]:
    """Returns a repository, and the worktree in which an idle client has changed a line."""
    api = rig.repo("api")
    rig.env["TOWPATH_HOME"] = f"{rig.env['HOME']}/towpath"
    worktree = towpath(rig, api, "start", "limit", "--harness", "codex")["worktree"]
    rig.open(worktree, "-m", "gpt-5.5")
    rig.env["TMUX"] = rig.tmux("display", "-p", "#{socket_path},0,0").strip()
    rig.turn("Raise the limit", call("exec_command", cmd="echo 'LIMIT = 2' > src/app.py"), say("Raised."))
    return api, worktree


def hand_off(rig: Rig) -> None:
    """The land order replaces an early warning, which Codex shows in full, with its own note."""
    api, _ = start(rig)
    rig.sh("git switch -qc fast && echo 'LIMIT = 3' > src/app.py && git commit -qam Fast && git switch -q main", api)
    (warning,) = towpath(rig, api, "merge", "fast")["notes"]
    assert warning["state"] == "pasted", warning
    wait_for("the warning", lambda: "base has moved" in rig.screen())

    resolve = call("exec_command", cmd="echo 'LIMIT = 5' > src/app.py && git commit -a --no-edit")
    rig.mock.script("that merge is still open", resolve, say("Resolved."))
    towpath(rig, api, "land", "add", "limit")
    towpath(rig, api, "land", "run", "--wait")
    assert rig.sh("cat src/app.py", api) == "LIMIT = 5"
    assert not rig.count("base has moved")


def sandbox(rig: Rig) -> None:
    """Seen from another thread's sandbox, a running session is unknown, and guards its worktree."""
    api, _ = start(rig)
    thread = rig.newest()
    look = f"{TOWPATH} show {thread} --json > /tmp/shown; {TOWPATH} remove limit --dry-run > /tmp/losses"
    rig.exec(api, "Look around", call("exec_command", cmd=look), say("Looked."), args=("--sandbox", "workspace-write"))
    assert json.loads(rig.sh("cat /tmp/shown"))["session"]["state"] == "unknown"
    assert "cannot be seen from here" in rig.sh("cat /tmp/losses"), rig.sh("cat /tmp/losses")
    assert towpath(rig, api, "show", thread)["session"]["state"] == "running"
