"""Three real clients and their tmux server are killed, and `restore` brings them back. Then one
transcript is kept, deleted and resumed, and is summarized through the real client."""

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

from mock_api import say, text_of
from run import DIALOGS, wait_for

if TYPE_CHECKING:
    from run import Rig

# Each folder, and its tmux session as a person means it and as tmux must be given it.
DESK = [
    ("my api", "work #S;", r"work ##S\;"),
    ("it's #{pid} $(id) 日本;", "work #S;", r"work ##S\;"),
    ("web", "work", "work"),
]
SUMMARY = "Goal: Greet.\nDone: Greeted, in commit abc1234.\nStopped: After that.\nNext: Nothing."


def play(rig: Rig) -> None:
    def towpath(*arguments: str) -> Any:
        return json.loads(subprocess.check_output(["towpath", *arguments, "--json"], env=rig.env))

    def tmux(*arguments: str) -> str:
        return subprocess.run(["tmux", "-u", *arguments], env=rig.env, capture_output=True, text=True).stdout

    def panes() -> list[list[str]]:
        listing = tmux("list-panes", "-a", "-F", "#{session_name}\t#{pane_current_path}\t#{pane_id}\t#{pane_pid}")
        return sorted(line.split("\t") for line in listing.splitlines())

    def see(pane: str, text: str) -> None:
        def is_shown() -> bool:
            screen = tmux("capture-pane", "-p", "-t", pane)
            for keys in (keys for question, keys in DIALOGS.items() if question in screen):
                for key in keys:
                    time.sleep(1)  # A dialog ignores keys for a moment after it opens.
                    tmux("send-keys", "-t", pane, key)
            return text in screen

        wait_for(f"{text!r} on screen", is_shown)

    def ask(pane: str, prompt: str) -> None:
        rig.script(prompt, f"Answer to {prompt}")
        see(pane, "mode on")
        tmux("send-keys", "-t", pane, "-l", prompt)
        see(pane, prompt)
        wait_for("the prompt to be sent", lambda: tmux("send-keys", "-t", pane, "Enter") or prompt in rig.mock.finished)
        wait_for("the answer to be written", lambda: f"Answer to {prompt}" in json.dumps(rig.transcripts()))

    def crash() -> None:
        pids = [int(pid) for *_, pid in panes()] + [int(tmux("display", "-p", "#{pid}"))]
        handles = [os.pidfd_open(pid) for pid in pids]
        for pid in pids:
            os.kill(pid, signal.SIGKILL)
        # A killed client can outlast tmux, and is rightly taken for running until it has ended.
        wait_for("all of them to end", lambda: len(select.select(handles, [], [], 0)[0]) == len(handles))

    rig.env["TOWPATH_HOME"] = f"{rig.env['HOME']}/towpath"
    rig.env["TMUX_TMPDIR"] = rig.env["HOME"]
    folders = [rig.repo(name) for name, *_ in DESK]
    for folder in folders:
        rig.prepare(folder)
    for number, (folder, (_, name, escaped)) in enumerate(zip(folders, DESK)):
        ids = dict(line.split("\t") for line in tmux("ls", "-F", "#{session_name}\t#{session_id}").splitlines())
        where = ["new-window", "-t", f"{ids[name]}:"] if name in ids else ["new-session", "-s", escaped]
        command = ["tmux", "-u", *where, "-d", "-P", "-F", "#{pane_id}", "env", "claude"]
        ask(subprocess.check_output(command, cwd=folder, env=rig.env, text=True).strip(), f"Greeting {number}")
    desk = sorted([name, folder] for folder, (_, name, _) in zip(folders, DESK))
    assert [pane[:2] for pane in panes()] == desk, panes()

    crash()
    assert not Path(rig.env["TOWPATH_HOME"]).exists()
    restored = towpath("restore", "--yes")["sessions"]
    assert [(row["reason"], row["outcome"]) for row in restored] == [("never_closed", "opened")] * 3, restored
    assert towpath("restore", "--yes")["sessions"] == []
    assert [pane[:2] for pane in panes()] == desk, panes()
    for row in restored:
        see(row["pane"]["id"], f"Answer to {row['first_prompt']}")
    wait_for("all three to run", lambda: len(towpath("sessions", "--running")["sessions"]) == 3)
    assert towpath("restore", "--yes")["sessions"] == [] and len(panes()) == 3

    crash()
    session = next(row for row in restored if row["launch_cwd"] == folders[1])
    transcript = Path(session["transcripts"][0])
    before = transcript.read_bytes()
    towpath("keep", session["id"])
    shutil.rmtree(transcript.parent)
    shutil.rmtree(f"{rig.env['TOWPATH_HOME']}/cache")
    assert [row["id"] for row in towpath("search", session["first_prompt"])["sessions"]] == [session["id"]]
    subprocess.run(["towpath", "resume", session["id"]], env=rig.env, check=True)
    ((name, folder, pane, _),) = panes()
    assert [name, folder] == ["work #S;", folders[1]] and transcript.read_bytes().startswith(before)
    see(pane, f"Answer to {session['first_prompt']}")
    private = rig.write(f"{rig.env['HOME']}/private.txt", "not for the model")
    ask(pane, f"Leave @{private} alone")

    crash()
    listed = [row["id"] for row in towpath("sessions", "--all")["sessions"]]
    rig.mock.requests.clear()
    setattr(rig.mock, "side_answer", lambda request: [say(SUMMARY)])
    summary = towpath("summarize", session["id"])["summary"]
    assert (summary["goal"], summary["not_in_evidence"]) == ("Greet.", ["commit abc1234"]), summary
    (request,) = rig.mock.requests
    sent = "".join(text_of(message["content"]) for message in request["messages"])
    assert request["tools"] == [] and "| User: Leave" in sent and "not for the model" not in sent, request
    assert [row["id"] for row in towpath("sessions", "--all")["sessions"]] == listed
    assert towpath("show", session["id"])["summary"] == summary
