"""A team's pull requests, with the real `gh`. Usage: team.py FUNCTION TOWPATH RIG DEPENDENCIES"""

from __future__ import annotations

import json
import subprocess
import sys
from datetime import datetime, timezone
from pathlib import Path

from fake_github import Json, Site, serve
from team_site import BOT, LEDGER, ME, OTHER, git, happen, minutes_on, pulls, share, squash

WORK = "git.example.com"
AT = "2026-03-05T20:00:00Z"


class Clone:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.path = site.folder / "src/ledger"
        self.path.mkdir(parents=True)
        git(self.path, "init", "--quiet", "--initial-branch=main")
        self.commit(self.path, "README.md", "Start the project")
        site.now = datetime.now(timezone.utc)

    def commit(self, checkout: Path, file: str, message: str) -> None:
        with (checkout / file).open("a") as text:
            text.write(f"{message}\n")
        git(checkout, "add", file)
        git(checkout, "commit", "--quiet", "--message", message)

    def run(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [self.site.program, *arguments]
        return subprocess.run(command, env=self.site.env, cwd=self.path, capture_output=True, text=True, check=False)

    def json(self, *arguments: str) -> Json:
        done = self.run(*arguments, "--json")
        assert done.returncode == 0, done
        return json.loads(done.stdout)

    def start(self, name: str, *flags: str) -> Path:
        worktree = Path(self.json("start", name, *flags)["worktree"])
        self.commit(worktree, name, f"Add {name}")
        return worktree

    def rows(self, *flags: str) -> dict[str, Json]:
        return {row["branch"]: row for row in self.json("branches", *flags)["branches"]}


def retries(site: Site) -> None:
    """Whichever request fails, and however, running the command again leaves one pull request."""
    clone = Clone(site)
    share(site, clone.path)
    faults = ["502 pullRequests", "502 mutation", "lost_answer mutation", "401 mutation", "502 mergeable"]
    for count, fault in enumerate(faults, 1):
        name = f"try{count}"
        clone.start(name)
        with site.fault(fault):
            clone.run("pr", name)
        assert clone.json("pr", name)["pull_request"]["number"] == count == len(pulls(site)), fault

    clone.start("race")
    racers = [
        subprocess.Popen([site.program, "pr", "race"], env=site.env, cwd=clone.path, stdout=subprocess.DEVNULL)
        for _ in range(3)
    ]
    assert 0 in [racer.wait() for racer in racers]
    assert len(pulls(site)) == len(faults) + 1
    site.requests()


def stack(site: Site) -> None:
    """A child's pull request is on its parent's branch, and moves to main once the parent is squashed there."""
    clone = Clone(site)
    bare = share(site, clone.path)
    clone.start("parent")
    child = clone.start("child", "--base", "parent")
    clone.commit(child, "parent", "Edit what the parent added")
    assert "towpath pr towpath/parent" in clone.run("pr", "child").stderr
    assert clone.json("pr", "parent", "--draft")["pull_request"]["state"] == "draft"
    assert clone.json("pr", "parent", "--ready")["pull_request"]["state"] == "open"
    assert clone.json("pr", "child")["pull_request"]["base"] == "towpath/parent"
    assert pulls(site)[1]["body"] == "* Add child\n* Edit what the parent added"

    happen(site, 1, {"do": "check", "name": "test", "result": "SUCCESS"})
    happen(site, 1, {"do": "review", "by": OTHER, "state": "APPROVED"})
    seen = clone.rows("--refresh")["towpath/parent"]["pull_request"]
    assert (seen["number"], seen["checks"], seen["review"]) == (1, "passed", "approved"), seen

    squash(site, bare, 1)
    rows = clone.rows("--fetch", "--refresh")
    assert (rows["towpath/parent"]["standing"], rows["towpath/parent"]["pull_request"]["state"]) == (
        "squashed",
        "merged",
    )
    assert (rows["towpath/child"]["base"], rows["towpath/child"]["outcome"]) == ("main", "clean"), rows
    assert [row["branch"] for row in clone.json("remove", "--landed")["branches"] if row["deleted"]] == [
        "towpath/parent"
    ]
    assert clone.json("sync", "child")["is_rebased"]
    moved = clone.json("pr", "child")
    assert (moved["pushed"]["outcome"], moved["pull_request"]["base"]) == ("rewritten", "main"), moved
    assert git(bare, "log", "--format=%s", "main..towpath/child") == "Edit what the parent added\nAdd child"
    assert len(pulls(site)) == 2
    site.requests()


def fork(site: Site) -> None:
    """A branch is pushed to the user's fork and proposed upstream, and agents start on pull requests' branches."""
    clone = Clone(site)
    mine = f"{ME}/ledger"
    site.world["repos"][mine] = {"parent": LEDGER}
    share(site, clone.path, mine)
    upstream = share(site, clone.path, LEDGER, "upstream")
    worktree = clone.start("mine")
    opened = clone.json("pr", "mine")["pull_request"]
    assert (opened["repo"], opened["head_repo"]) == (LEDGER, mine), opened
    assert git(upstream, "branch", "--list", "towpath/*") == ""

    tip = git(worktree, "rev-parse", "HEAD")
    clone.json("remove", "mine", "--force")
    happen(site, 1, {"do": "review", "by": BOT, "threads": {"mine": "Unused import."}})
    site.fetch()
    found = clone.json("investigate", "--print")
    folder = found["command"]["cwd"]
    assert (git(folder, "branch", "--show-current"), git(folder, "rev-parse", "HEAD")) == ("towpath/mine", tip)
    assert f"| {BOT} wrote: Unused import." in found["prompt"] and "on no branch" not in found["prompt"]
    assert clone.json("start", "--pr", "1")["worktree"] == folder

    theirs = git(upstream, "commit-tree", "-p", "main", "-m", "Theirs", "main^{tree}")
    git(upstream, "update-ref", "refs/pull/2/head", theirs)
    pulls(site)
    fields = {"repo": LEDGER, "number": 2, "title": "Theirs", "author": OTHER, "createdAt": minutes_on(0)}
    site.world["prs"].append({**fields, "headRepo": None, "headRefName": "main", "events": []})
    site.publish()
    refused = clone.run("start", "--pr", "2", "--print")
    assert refused.returncode == 1 and "--trust" in refused.stderr and git(clone.path, "branch", "--list", "pr-2") == ""
    started = clone.json("start", "--pr", f"https://github.com/{LEDGER}/pull/2", "--trust")
    assert (started["branch"], git(started["worktree"], "rev-parse", "HEAD")) == ("pr-2", theirs)
    site.requests()


def own_pull(number: int, *events: Json, **fields: Json) -> Json:
    timed = [{"at": AT.replace(":00:00", f":{minute:02}:00"), **event} for minute, event in enumerate(events)]
    opened = {"repo": LEDGER, "number": number, "title": "Change", "author": ME, "createdAt": "2026-03-01T00:00:00Z"}
    return {**opened, "events": timed, **fields}


def attentions(site: Site) -> dict[str, str | None]:
    listed = site.json("prs", "--all")["pull_requests"]
    return {f"{pull['repo']}#{pull['number']}".removeprefix(LEDGER): pull["attention"] for pull in listed}


def answers(site: Site) -> None:
    """Only the last run of a check counts, and neither a missing token nor a fine-grained one hides anything."""

    def check(result: str, **fields: str) -> Json:
        return {"do": "check", "name": "test", "result": result, **fields}

    approval = {"do": "review", "by": OTHER, "state": "APPROVED"}
    site.world["prs"] = [
        own_pull(1, check("FAILURE"), check("SUCCESS")),
        own_pull(2, check("CANCELLED")),
        own_pull(3, check("SUCCESS"), check("FAILURE")),
        own_pull(4, check("FAILURE", workflow="Nightly"), check("SUCCESS")),
        own_pull(5, check("FAILURE"), check("PENDING")),
        own_pull(6, approval, mergeStateStatus="BEHIND"),
        own_pull(7, approval, {"do": "review", "by": BOT, "threads": {"a": "Nit."}}),
        own_pull(8, check("FAILURE"), {"do": "comment", "by": OTHER, "body": "Why?"}),
    ]
    site.publish()
    site.fetch()
    expected = {"#3": "checks_failed", "#4": "checks_failed", "#6": "behind", "#7": "bot_feedback", "#8": "feedback"}
    assert attentions(site) == {"#1": None, "#2": None, "#5": None, **expected}, attentions(site)

    site.new_home()
    with site.fault("fine_grained"):
        site.fetch()
    assert attentions(site).items() >= expected.items() and len(attentions(site)) == 8, attentions(site)

    with site.fault("no_token"):
        assert [problem["kind"] for problem in site.json("daemon", "run", "--once")["problems"]] == ["signed_out"]
    assert site.fetch()


def hosts(site: Site) -> None:
    """Each host has its own account, points and health, and a namesake on one is not the other's."""
    clone = Clone(site)
    site.world["prs"] = [own_pull(1, {"do": "comment", "by": OTHER, "body": "Why?"})]
    site.publish()
    failure = {"do": "check", "name": "test", "result": "FAILURE", "log": "FAILED at work\n"}
    at_work = {**site.world, "viewer": "at-work", "prs": [own_pull(1, failure, author="at-work", headRefName="fix")]}
    (site.folder / WORK).mkdir()
    (site.folder / WORK / "world.json").write_text(json.dumps(at_work))
    (site.folder / "gh/hosts.yml").write_text(f"{WORK}:\n    user: at-work\n    oauth_token: dummy\n")
    assert {request["host"] for request in site.fetch()} == {"github.com", WORK}
    both = {"#1": "feedback", f"{WORK}/{LEDGER}#1": "checks_failed"}
    assert attentions(site) == both, attentions(site)
    health = site.json("prs")["hosts"]
    assert [(host["host"], host["viewer"]) for host in health] == [("github.com", ME), (WORK, "at-work")]

    git(clone.path, "remote", "add", "origin", f"git@{WORK}:{LEDGER}.git")
    git(clone.path, "config", "core.sshCommand", "false")
    git(clone.path, "worktree", "add", "--quiet", "-b", "fix", "../fix")
    assert clone.rows()["fix"]["pull_request"]["url"] == f"https://{WORK}/{LEDGER}/pull/1"
    assert "| FAILED at work" in clone.json("investigate", f"{WORK}/{LEDGER}#1", "--print")["prompt"]

    for fault in ("401", "rate_limit"):
        (site.folder / WORK / "fault").write_text(fault)
        assert site.run("daemon", "run", "--once").returncode == 1
        listed = site.json("prs")
        assert {pull["repo"]: pull["stale"] for pull in listed["pull_requests"]} == {
            LEDGER: False,
            f"{WORK}/{LEDGER}": True,
        }
        assert [problem["host"] for problem in listed["problems"]] == [WORK]
    site.requests()
    site.run("daemon", "run", "--once")
    assert {request["host"] for request in site.requests()} == {"github.com"}


if __name__ == "__main__":
    with serve(sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4])) as served:
        {"retries": retries, "stack": stack, "fork": fork, "answers": answers, "hosts": hosts}[sys.argv[1]](served)
