"""A branch's whole route where main is protected, with the real Claude Code, `gh`, git and tmux."""

from __future__ import annotations

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

from mock_api import bash, text_of, tool
from run import DIALOGS, HOME, wait_for

sys.path.append(str(Path(__file__).parent))
from fake_github import Json, Site, serve
from team_site import BOT, OTHER, git, happen, pulls, share, squash

if TYPE_CHECKING:
    from run import Rig

PROMPT = "Retry the private webhooks"
BRANCH = "towpath/retries"
LOG = """\
2026-03-02T09:00:00.0000000Z \x1b[31mFAILED\x1b[0m test_app.py::test_limit - assert 300 <= 5
2026-03-02T09:00:01.0000000Z ##[error]Process completed with exit code 1.
2026-03-02T09:00:02.0000000Z Post job cleanup.
"""


class Desk:
    def __init__(self, rig: Rig, repo: str) -> None:
        self.rig = rig
        self.repo = repo

    def towpath(self, *arguments: str) -> Json:
        command = ["towpath", *arguments, "--json"]
        return json.loads(subprocess.check_output(command, env=self.rig.env, cwd=self.repo, timeout=90))

    def tmux(self, *arguments: str) -> str:
        return subprocess.run(["tmux", "-u", *arguments], env=self.rig.env, capture_output=True, text=True).stdout

    def row(self) -> Json:
        (row,) = self.towpath("branches")["branches"]
        return row

    def await_answer(self, pane: str, text: str) -> None:
        def is_shown() -> bool:
            screen = self.tmux("capture-pane", "-p", "-t", pane)
            for key in (key for question, keys in DIALOGS.items() if question in screen for key in keys):
                time.sleep(1)  # A dialog ignores keys for a moment after it opens.
                self.tmux("send-keys", "-t", pane, key)
            return text in screen

        wait_for(f"{text!r} on the screen", is_shown)
        wait_for("the turn to end", lambda: self.row()["unread"])

    def last_prompts(self) -> str:
        *_, request = (request for request in self.rig.mock.requests if request.get("tools"))
        return "".join(text_of(message["content"]) for message in request["messages"] if message["role"] == "user")


def play(rig: Rig) -> None:
    with serve("towpath", HOME / ".local/github", HOME / ".local/github") as site:
        (HOME / "bin/gh").unlink()
        rig.env.update(TOWPATH_HOME=f"{HOME}/towpath", TMUX_TMPDIR=str(HOME))
        rig.env.update(GH_CONFIG_DIR=site.env["GH_CONFIG_DIR"], GH_TOKEN="dummy")
        desk = Desk(rig, rig.repo("ledger"))
        rig.prepare(desk.repo)
        origin = share(site, Path(desk.repo))
        author = propose(rig, site, desk)
        review(rig, site, desk, author)
        assert git(origin, "show", f"{BRANCH}:src/app.py") == "TIMEOUT = 10\nRETRIES = 3"
        squash(site, origin, 1)
        clean_up(desk)
        site.requests()


def propose(rig: Rig, site: Site, desk: Desk) -> str:
    worktree = f"{desk.repo}.towpath/worktrees/retries"
    work = "sed -i 's/= 1$/= 300/' src/app.py && git commit -qam 'Retry failed webhooks'"
    rig.script(PROMPT, bash(work), tool("Write", file_path=f"{worktree}/NOTES.md", content="Left over\n"), "Retried.")
    pane = desk.towpath("start", "retries", PROMPT, "--tmux", "work")["pane"]["id"]
    desk.await_answer(pane, "Retried.")
    (agent,) = desk.towpath("next")["agents"]
    assert agent["waiting_for"] == "unread"

    patch = rig.sh("towpath diff retries", desk.repo)
    assert "+RETRIES = 300" in patch and "+Left over" in patch, patch
    assert "protected branch" in rig.sh("git push origin HEAD:main 2>&1 || true", worktree)
    opened = desk.towpath("pr", "retries")
    (pull,) = pulls(site)
    assert (opened["action"], pull["title"], pull["headRefName"]) == ("opened", "Retry failed webhooks", BRANCH)
    assert "private" not in json.dumps(pull)
    author = str(agent["session"]["id"])
    assert desk.towpath("show", author)["pull_requests"][0]["number"] == 1

    desk.tmux("send-keys", "-t", pane, "/exit", "Enter")
    wait_for("the client to end", lambda: desk.row()["sessions"][0]["state"] == "resumable")
    return author


def review(rig: Rig, site: Site, desk: Desk, author: str) -> None:
    happen(
        site,
        1,
        {"do": "review", "by": BOT, "threads": {"src/app.py": "300 retries would flood the receiver."}},
        {"do": "review", "by": OTHER, "threads": {"src/app.py": "Agree with the bot."}},
        {"do": "check", "name": "test", "result": "FAILURE", "log": LOG},
    )
    rig.sh("towpath daemon run --once")
    assert desk.row()["pull_request"]["checks"] == "failed"

    mend = "sed -i 's/= 300/= 3/' src/app.py && git commit -qam 'Retry three times'"
    rig.script("comments that I have not answered", bash(mend), "Mended.")
    found = desk.towpath("investigate")
    assert (found["action"], found["session"]["id"], found["problems"]) == ("resumed", author, []), found
    desk.await_answer(found["pane"]["id"], "Mended.")
    said = desk.last_prompts()
    thread = f"| {BOT} wrote: 300 retries would flood the receiver.\n| {OTHER} wrote: Agree with the bot."
    assert PROMPT in said and thread in said, said
    assert "| FAILED test_app.py::test_limit - assert 300 <= 5" in said and "Post job" not in said, said

    rig.sh("towpath show retries", desk.repo)
    assert not desk.row()["unread"]
    rig.script("Run the tests again", bash("mkdir src/__pycache__ && touch src/__pycache__/app.pyc"), "They pass.")
    (note,) = desk.towpath("send", "retries", "--message", "Run the tests again")["notes"]
    assert note["state"] == "sent", note
    desk.await_answer(found["pane"]["id"], "They pass.")
    assert desk.towpath("pr", "retries", "--no-commit")["action"] == "updated" and len(pulls(site)) == 1


def clean_up(desk: Desk) -> None:
    assert desk.towpath("remove", "--landed")["branches"] == [], "nothing has fetched"
    kept = desk.towpath("remove", "--landed", "--fetch")
    assert [agent["branch"] for agent in kept["idle_agents"]] == [BRANCH] and not kept["branches"][0]["deleted"], kept
    (removal,) = desk.towpath("remove", "--landed", "--close-agents")["branches"]
    assert removal["deleted"] and git(desk.repo, "branch", "--list", BRANCH) == "", removal
    assert desk.towpath("restore")["sessions"] == []
