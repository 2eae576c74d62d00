"""Scenarios for the Codex rig."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import time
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
    # Otherwise the server ends with its last client, and may take the next one with it.
    rig.tmux("set", "-s", "exit-empty", "off")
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


def desk(rig: Rig) -> None:
    """The real Codex is restored with its daemon alive and dead, is resumed from a kept copy, and summarizes."""

    def towpath(*arguments: str) -> Any:
        return json.loads(subprocess.check_output([TOWPATH, *arguments, "--json"], env=rig.env))

    def restore(reason: str) -> None:
        (row,) = towpath("restore", "--yes")["sessions"]
        assert (row["reason"], row["outcome"], row["tmux_session"]) == (reason, "opened", "ui"), row
        wait_for("the conversation on screen", lambda: "Hello from the start" in rig.screen())
        assert towpath("restore", "--yes")["sessions"] == []
        assert rig.tmux("list-panes", "-a", "-F", "#{pane_current_path}") == api + "\n"

    def crash(*others: int) -> None:
        for pid in [*others, *map(int, rig.tmux("display", "-p", "-t", "ui", "#{pane_pid} #{pid}").split())]:
            os.kill(pid, signal.SIGKILL)
        wait_for("the client to be gone", lambda: not any(client["terminals"] for client in session()["clients"]))

    def session() -> dict[str, Any]:
        (only,) = towpath("sessions", "--all")["sessions"]
        return only

    api = rig.repo("my api")
    rig.env["TOWPATH_HOME"] = f"{rig.env['HOME']}/towpath"
    rig.open(api, "-m", "gpt-5.5")
    rig.env["TMUX"] = rig.tmux("display", "-p", "#{socket_path},0,0").strip()
    rig.turn("Hello from the start", say("Hello."))
    thread, daemon = session()["id"], session()["clients"][0]["pid"]
    assert "is already open in tmux session ui" in rig.sh(f"{TOWPATH} resume {thread}")

    os.kill(int(rig.tmux("display", "-p", "#{pid}")), signal.SIGKILL)
    wait_for("the terminal to be gone", lambda: not rig.sh("ps -eo tty=,comm= | grep 'pts.*codex'"))
    wait_for("the loss to be seen", lambda: towpath("restore")["sessions"])
    restore(towpath("restore")["sessions"][0]["reason"])
    assert session()["clients"][0]["pid"] == daemon

    crash(daemon)
    wait_for("the daemon to be gone", lambda: session()["state"] == "resumable")
    towpath("keep", thread)
    rig.rollouts()[0].unlink()
    assert session()["kept"] == "only_copy"
    restore("never_closed")
    rig.turn("Leave a mark", call("exec_command", cmd="touch mark"), say("Left."))
    assert os.path.exists(f"{api}/mark")

    rig.mock.scripts.clear()
    rig.mock.script("END OF DATA", say("Goal: Greet.\nDone: Greeted.\nStopped: After that.\nNext: Nothing."))
    assert towpath("summarize", thread)["summary"]["next_step"] == "Nothing."
    request = json.dumps(rig.mock.requests[-1])
    assert "read-only" in request and "### `exec_command`" not in request, request
    assert session()["id"] == thread and len(rig.rollouts()) == 1


def land(rig: Rig) -> None:
    """The real Codex is started in a worktree, has its turns committed, and mends a check that it failed."""

    def towpath(*arguments: str) -> Any:
        return json.loads(subprocess.check_output([TOWPATH, *arguments, "--json"], env=rig.env, cwd=api, timeout=90))

    api, home = rig.repo("api"), rig.env["HOME"]
    rig.env["TOWPATH_HOME"] = f"{home}/towpath"
    rig.write(f"{home}/towpath/hooks/session-integrate.sh", "! ls wrong")
    rig.write(f"{home}/towpath/hooks/session-ready.sh", "echo $TOWPATH_SESSION_ID > ~/ready")
    rig.tmux("new-session", "-d", "-s", "keep", "-x", "140", "-y", "45", "sleep", "600")
    rig.env["TMUX"] = rig.tmux("display", "-p", "#{socket_path},0,0").strip()
    rig.mock.script("Add two files", call("exec_command", cmd="touch right wrong"), say("Added."))
    start = ["start", "two", "Add two files", "--harness", "codex", "--commit-turns", "--tmux", "ui"]
    subprocess.run([TOWPATH, *start, "-d", "--", "-m", "gpt-5.5"], env=rig.env, cwd=api, check=True)
    for answer in ("Trust all and continue", "Use existing model"):
        wait_for(answer, lambda: answer in rig.screen())
        time.sleep(1)  # A dialog ignores keys for a moment after it opens.
        rig.keys("Down", "Enter")
    wait_for("the turn to be committed", lambda: rig.sh("git log -1 --format=%an towpath/two", api) == "Towpath")
    assert rig.sh("cat ~/ready") == rig.newest()

    rig.mock.script("has not landed", call("exec_command", cmd="rm wrong"), say("Mended."))
    towpath("land", "add", "two")
    done = towpath("land", "run", "--wait")
    assert [(note["kind"], note["state"]) for note in done["notes"]] == [("failed_checks", "sent")], done
    assert rig.sh("ls right wrong 2>/dev/null", api) == "right"

    rig.type("/clear")
    wait_for("a new conversation", lambda: "Mended." not in rig.screen() and "for shortcuts" in rig.screen())
    assert "has gone on to a new conversation" in rig.sh(f"{TOWPATH} send two two 2>&1; true", api)

    # Codex shades its composer once it knows the terminal's background.
    rig.tmux("set", "-g", "window-style", "bg=#202020")
    rig.tmux("kill-session", "-t", "ui")
    rig.sh(f"{TOWPATH} start shy --harness codex --tmux ui -d -- -m gpt-5.5", api)
    wait_for("the composer", lambda: "for shortcuts" in rig.screen())
    assert "is running there" in rig.sh(f"{TOWPATH} remove shy 2>&1; true", api)
    rig.turn("Say hello", say("Hello."))
    assert "──────────" not in rig.screen()
    assert towpath("send", "two", "shy")["notes"][0]["state"] == "pasted"
