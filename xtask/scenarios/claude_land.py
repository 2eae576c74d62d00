"""The real client is started in a worktree, has its turn committed, and is given a conflict by the
land order, which it resolves. Nothing is typed while it has a draft or a permission prompt."""

from __future__ import annotations

import json
import subprocess
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mock_api import bash, text_of, tool
from run import DIALOGS, wait_for

if TYPE_CHECKING:
    from run import Rig

NOTE = "that merge is still open"


def play(rig: Rig) -> None:
    def towpath(*arguments: str) -> Any:
        done = subprocess.run(["towpath", *arguments, "--json"], env=rig.env, cwd=api, stdout=subprocess.PIPE)
        return json.loads(done.stdout)

    def tmux(*arguments: str) -> str:
        return subprocess.run(["tmux", "-u", *arguments], env=rig.env, capture_output=True, text=True).stdout

    def see(text: str) -> None:
        def is_shown() -> bool:
            screen = tmux("capture-pane", "-p", "-t", pane)
            for keys in (keys for question, keys in DIALOGS.items() if question in screen):
                for key in keys:
                    time.sleep(1)  # A dialog ignores keys for a moment after it opens.
                    tmux("send-keys", "-t", pane, key)
            return text in screen

        wait_for(f"{text!r} on screen", is_shown)

    def becomes(activity: str) -> None:
        def has_become() -> bool:
            see("")
            return [row["activity"] for row in towpath("sessions")["sessions"]] == [activity]

        wait_for(activity, has_become)

    def reason(*arguments: str) -> str:
        (note,) = towpath(*arguments)["notes"]
        assert note["state"] == "waiting", note
        return note["reason"]

    def prompts() -> str:
        *_, request = (request for request in rig.mock.requests if request.get("tools"))
        return "".join(text_of(message["content"]) for message in request["messages"] if message["role"] == "user")

    api, home = rig.repo("api"), rig.env["HOME"]
    rig.env.update(TOWPATH_HOME=f"{home}/towpath", TMUX_TMPDIR=home)
    rig.settings["permissions"]["ask"] = ["Bash(touch:*)"]
    rig.prepare(api)
    rig.write(f"{home}/towpath/hooks/session-ready.sh", "echo $TOWPATH_SESSION_ID > ~/ready")
    rig.write(f"{home}/towpath/hooks/session-integrate.sh", "! grep '<<<' src/app.py")

    # The message is far longer than tmux would take as an argument.
    plan = rig.write(f"{home}/plan.md", "It's $(a) `plan`;\n" * 2000)
    towpath("tray", "file", str(plan))
    worktree = f"{api}.towpath/worktrees/slow"
    change = tool("Edit", file_path=f"{worktree}/src/app.py", old_string="= 10", new_string="= 30")
    rig.script("Raise the timeout", tool("Read", file_path=f"{worktree}/src/app.py"), change, "Raised.")
    pane = towpath("start", "slow", "Raise the timeout", "--tray", "--commit-turns", "--tmux", "work")["pane"]["id"]
    see("Raised.")
    see("mode on")
    becomes("idle")
    session = towpath("sessions")["sessions"][0]["id"]
    assert prompts().count("It's $(a) `plan`;") == 2000, prompts()[-500:]
    assert Path(f"{home}/ready").read_text().strip() == session
    assert rig.sh("git log -1 --format=%an; git status --short", worktree) == "Towpath"

    rig.sh("git switch -qc fast && sed -i 's/= 10/= 5/' src/app.py && git commit -qam Fast && git switch -q main", api)
    (warning,) = towpath("merge", "fast")["notes"]
    assert (warning["kind"], warning["state"]) == ("collision", "pasted"), warning
    see("Pasted text")
    tmux("send-keys", "-t", pane, "-l", " and mine")
    see("and mine")

    towpath("land", "add", "slow")
    assert reason("land", "run") == "its composer has a draft in it"
    tmux("send-keys", "-t", pane, "C-c")
    tmux("copy-mode", "-t", pane)
    assert reason("notes", "--resend", "slow") == "its pane does not show the composer"
    tmux("send-keys", "-t", pane, "-X", "cancel")
    rig.script("Leave a mark", bash("touch mark"), "Left.")
    tmux("send-keys", "-t", pane, "-l", "Leave a mark")
    see("Leave a mark")
    wait_for("the prompt to be sent", lambda: tmux("send-keys", "-t", pane, "Enter") or time.sleep(1) or "Leave a mark" in prompts())
    becomes("waiting")
    assert reason("notes", "--resend", "slow") == "its session is waiting for an answer from you"
    assert "base has moved" not in prompts() and NOTE not in prompts()

    rig.script(NOTE, bash("echo 'TIMEOUT = 15' > src/app.py && git add src/app.py && git commit --no-edit"), "Resolved.")
    command = ["towpath", "land", "run", "--wait", "--require-verify", "--json"]
    run = subprocess.Popen(command, env=rig.env, cwd=api, stdout=subprocess.PIPE)
    time.sleep(3)
    see("Do you want to proceed?")
    tmux("send-keys", "-t", pane, "Escape")
    done = json.loads(run.communicate(timeout=90)[0])
    assert run.returncode == 0 and [note["state"] for note in done["notes"]] == ["sent"], done
    assert "| Conflict: src/app.py" in prompts() and done["landed"][0]["passed"]
    assert Path(f"{api}/src/app.py").read_text() == "TIMEOUT = 15\n" and not Path(f"{worktree}/mark").exists()
    assert "is running there" in towpath("remove", "--landed")["branches"][0]["losses"][0]
