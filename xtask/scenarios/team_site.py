"""What the scenarios of a team share: a protected origin behind the fake GitHub."""

from __future__ import annotations

import json
import subprocess
from datetime import datetime, timedelta, timezone
from pathlib import Path

from fake_github import Json, Site

ME = "wren-tallowick"
OTHER = "ossie-brandlock"
BOT = "lintomat-q"
LEDGER = "quillmere/ledger"
PROTECTION = """\
#!/bin/sh
if grep -q ' refs/heads/main$'; then echo 'protected branch: main' >&2; exit 1; fi
"""


def git(folder: Path | str, *arguments: str) -> str:
    identity = ["-c", "user.name=Sample", "-c", "user.email=sample@example.com"]
    env = {"PATH": "/usr/local/bin:/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.check_output(["git", *identity, *arguments], cwd=folder, env=env, text=True).strip()


def minutes_on(minutes: int) -> str:
    return f"{datetime.now(timezone.utc) + timedelta(minutes=minutes):%Y-%m-%dT%H:%M:%SZ}"


def share(site: Site, clone: Path, repo: str = LEDGER, remote: str = "origin") -> Path:
    """Makes a bare copy of `clone` that refuses pushes to main, and has it stand behind `repo`."""
    bare = site.folder / f"{repo.replace('/', '-')}.git"
    git(site.folder, "clone", "--quiet", "--bare", str(clone), str(bare))
    (bare / "hooks/pre-receive").write_text(PROTECTION)
    (bare / "hooks/pre-receive").chmod(0o755)
    url = f"https://github.com/{repo}.git"
    git(clone, "config", f"remote.{remote}.url", url)
    git(clone, "config", f"remote.{remote}.fetch", f"+refs/heads/*:refs/remotes/{remote}/*")
    git(clone, "config", f"url.{bare}.insteadOf", url)
    git(clone, "fetch", "--quiet", remote)
    git(clone, "branch", "--quiet", f"--set-upstream-to={remote}/main", "main")
    site.world["repos"].setdefault(repo, {})["git"] = str(bare)
    site.world["prs"] = []
    site.publish()
    return bare


def pulls(site: Site) -> list[Json]:
    """As they are now, with what the mutations have done."""
    site.world = json.loads((site.folder / "world.json").read_text())
    return list(site.world["prs"])


def happen(site: Site, number: int, *events: Json) -> None:
    (pull,) = (pull for pull in pulls(site) if pull["number"] == number)
    for event in events:
        pull["events"].append({"at": minutes_on(len(pull["events"]) + 1), **event})
    site.publish()


def squash(site: Site, bare: Path, number: int) -> None:
    """Does what GitHub's button does, and deletes the branch."""
    (pull,) = (pull for pull in pulls(site) if pull["number"] == number)
    head = pull["headRefName"]
    tree = git(bare, "merge-tree", "--write-tree", "main", head)
    commit = git(bare, "commit-tree", "-p", "main", "-m", f"{pull['title']} (#{number})", tree)
    pull["headRefOid"] = git(bare, "rev-parse", head)
    site.publish()
    git(bare, "update-ref", "refs/heads/main", commit)
    git(bare, "update-ref", "-d", f"refs/heads/{head}")
    happen(site, number, {"do": "close", "merged": True})
