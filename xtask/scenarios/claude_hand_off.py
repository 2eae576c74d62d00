"""Three real clients change one line. The first to land leaves a warning in the others' composers. The land order
then replaces the one that nobody has touched, and leaves the one that a person has added to."""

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
TIMEOUTS = {"alpha": 20, "beta": 30, "gamma": 40}


def play(rig: Rig) -> None:
    def towpath(*arguments: str) -> Any:
        command = ["towpath", *arguments, "--json"]
        done = subprocess.run(command, env=rig.env, cwd=api, stdout=subprocess.PIPE, timeout=90, check=False)
        return json.loads(done.stdout)

    def tmux(*arguments: str) -> str:
        command = ["tmux", "-u", *arguments]
        return subprocess.run(command, env=rig.env, capture_output=True, text=True, check=True).stdout

    def see(name: str, text: str) -> None:
        def is_shown() -> bool:
            screen = tmux("capture-pane", "-p", "-t", panes[name])
            assert "trust this folder" not in screen, screen
            for keys in (keys for question, keys in DIALOGS.items() if question in screen):
                for key in keys:
                    time.sleep(1)  # A dialog ignores keys for a moment after it opens.
                    tmux("send-keys", "-t", panes[name], key)
            return text in screen

        wait_for(f"{text!r} on the screen of {name}", is_shown)

    def prompts() -> str:
        messages = (message for request in rig.mock.requests for message in request.get("messages", []))
        return "".join(text_of(message["content"]) for message in messages if message["role"] == "user")

    api, home = rig.repo("api"), rig.env["HOME"]
    rig.env.update(TOWPATH_HOME=f"{home}/towpath", TMUX_TMPDIR=home)
    rig.prepare(api)
    panes = {}
    for name, timeout in TIMEOUTS.items():
        file = f"{api}.towpath/worktrees/{name}/src/app.py"
        change = tool("Edit", file_path=file, old_string="= 10", new_string=f"= {timeout}")
        rig.script(f"Make it {timeout}", tool("Read", file_path=file), change, "Changed.")
        panes[name] = towpath("start", name, f"Make it {timeout}", "--tmux", "work")["pane"]["id"]
        see(name, "Changed.")
        see(name, "mode on")
    wait_for("all to be idle", lambda: {row["activity"] for row in towpath("sessions")["sessions"]} == {"idle"})

    warnings = towpath("merge", "alpha")["notes"]
    assert [(note["kind"], note["state"]) for note in warnings] == [("collision", "pasted")] * 2, warnings
    see("gamma", "Pasted text")
    tmux("send-keys", "-t", panes["gamma"], "-l", " and mine")
    see("gamma", "and mine")

    rig.script(NOTE, bash("echo 'TIMEOUT = 25' > src/app.py && git commit -a --no-edit"), "Resolved.")
    towpath("land", "add", "beta")
    done = towpath("land", "run", "--wait")
    assert [entry["branch"] for entry in done["landed"]] == ["towpath/beta"], done
    assert Path(f"{api}/src/app.py").read_text() == "TIMEOUT = 25\n"
    assert NOTE in prompts() and "base has moved" not in prompts()

    towpath("land", "add", "gamma")
    (note,) = towpath("land", "run")["notes"]
    assert (note["state"], note["reason"]) == ("waiting", "its composer has a draft in it"), note
    see("gamma", "lines] and mine")
    (agent,) = (agent for agent in towpath("next")["agents"] if agent["waiting_for"] != "unread")
    assert (agent["waiting_for"], agent["pane"]["id"]) == ("note", panes["gamma"]), agent
