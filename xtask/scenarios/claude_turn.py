"""From a reply on GitHub to a banner, to the session that wrote the code, and back to no banner. `gh`, dunst, tmux
and Claude Code are all real."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mock_api import bash, text_of, tool
from run import DIALOGS, HOME, wait_for

sys.path.append(str(Path(__file__).parent))
from fake_github import Site, serve

if TYPE_CHECKING:
    from run import Rig

ME, OTHER, LEDGER = "wren-tallowick", "ossie-brandlock", "quillmere/ledger"
TITLE = "Show Vec<T> & totals; #{pid} $(date)"


def play(rig: Rig) -> None:
    with serve("towpath", HOME / ".local/github", HOME / ".local/github") as site:
        start_desktop(rig)
        story(rig, site, start_dunst(rig))


def start_desktop(rig: Rig) -> None:
    def first_line(*argv: str) -> str:
        process = subprocess.Popen(argv, env=rig.env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        assert process.stdout
        return process.stdout.readline().strip()

    policy = '<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>'
    bus = rig.write(HOME / "bus.xml", f"<busconfig><type>session</type><listen>unix:dir={HOME}</listen>{policy}</busconfig>")
    rig.env["DBUS_SESSION_BUS_ADDRESS"] = first_line("dbus-daemon", f"--config-file={bus}", "--print-address")
    rig.env["DISPLAY"] = ":" + first_line("Xvfb", "-displayfd", "1", "-nolisten", "tcp")


def start_dunst(rig: Rig) -> subprocess.Popen[bytes]:
    settings = rig.write(HOME / "dunstrc", "[global]\nmarkup=full\nstack_duplicates=false\n")
    dunst = subprocess.Popen(["dunst", "-conf", settings], env=rig.env, stderr=subprocess.DEVNULL)
    wait_for("dunst", lambda: subprocess.run(["dunstctl", "count"], env=rig.env, capture_output=True).returncode == 0)
    return dunst


def story(rig: Rig, site: Site, dunst: subprocess.Popen[bytes]) -> None:
    def towpath(*arguments: str) -> Any:
        return json.loads(subprocess.run(["towpath", *arguments, "--json"], env=rig.env, cwd=repo, stdout=subprocess.PIPE).stdout)

    def tmux(*arguments: str) -> str:
        return subprocess.run(["tmux", "-u", *arguments], env=rig.env, capture_output=True, text=True).stdout

    def windows() -> list[str]:
        return tmux("list-windows", "-a", "-F", "#{window_name}").splitlines()

    def see(pane: str, text: str) -> None:
        def is_shown() -> bool:
            screen = tmux("capture-pane", "-p", "-t", pane)
            for keys in (keys for question, keys in DIALOGS.items() if question in screen):
                for key in keys:
                    rig.sh("sleep 1")  # A dialog ignores keys for a moment after it opens.
                    tmux("send-keys", "-t", pane, key)
            return text in screen

        wait_for(f"{text!r} on screen", is_shown)

    def banners() -> int:
        return int(rig.sh("dunstctl count displayed"))

    def passes(count: int) -> None:
        target = towpath("daemon", "status")["daemon"]["passes"] + count
        wait_for("a pass", lambda: towpath("daemon", "status")["daemon"]["passes"] >= target)
        rig.sh("sleep 0.5")

    def close_and_read() -> str:
        rig.sh("dunstctl close-all")
        last = json.loads(rig.sh("dunstctl history"))["data"][0][0]
        return f"{last['summary']['data']}\n{last['body']['data']}"

    def at(minutes: int) -> str:
        return f"{datetime.now(timezone.utc) + timedelta(minutes=minutes):%Y-%m-%dT%H:%M:%SZ}"

    def happen(pull: Any, **event: Any) -> None:
        pull["events"].append({"at": at(len(pull["events"]) + 1), **event})
        site.publish()
        passes(2)

    def configure(notify: str = "") -> None:
        rig.write(HOME / "towpath/config.toml", f"[daemon]\ninterval_seconds = 1\n[notify]\nagent_wait_seconds = 2\n{notify}")

    (HOME / "bin/gh").unlink()
    repo = rig.repo("ledger")
    rig.sh(f"git remote set-url origin https://github.com/{LEDGER}.git && git switch -qc totals", repo)
    rig.env.update(TOWPATH_HOME=f"{HOME}/towpath", TMUX_TMPDIR=str(HOME), GH_CONFIG_DIR=site.env["GH_CONFIG_DIR"], GH_TOKEN="dummy")
    rig.settings["permissions"]["ask"] = ["Bash(touch:*)"]
    author = rig.headless(repo, "Show totals", tool("Write", file_path=f"{repo}/totals.py", content="pass\n"), bash("git add -A && git commit -m Totals"), "Shown.")
    mine = {"repo": LEDGER, "number": 15, "title": TITLE, "author": ME, "createdAt": at(0), "headRefName": "totals", "events": []}
    site.world["prs"] = [mine]
    site.publish()
    configure()
    rig.sh("towpath daemon start")
    passes(1)
    assert banners() == 0 and towpath("daemon", "status")["daemon"]["notifier"] == "dunst (freedesktop)"

    happen(mine, do="review", by=OTHER, threads={"totals.py": "This overflows."})
    assert banners() == 1
    happen(mine, do="check", name="test", result="FAILURE")
    assert banners() == 1
    assert close_and_read() == f"1 pull request is waiting on you\n{LEDGER}#15, feedback: Show Vec&lt;T&gt; &amp; totals; #{{pid}} $(date)"
    passes(2)
    assert banners() == 0, "an unchanged queue is no new alert"
    happen(mine, do="draft", value=True)
    rig.sh("towpath daemon restart")
    passes(1)
    assert banners() == 1

    rig.script("comments that I have not answered", bash("touch mended"), "Mended.")
    both = [subprocess.Popen(["towpath", "investigate", "--json"], env=rig.env, cwd="/", stdout=subprocess.PIPE) for _ in range(2)]
    first, second = sorted((json.loads(call.communicate()[0]) for call in both), key=lambda found: found["action"], reverse=True)
    pane = first["pane"]["id"]
    assert (first["action"], second["action"], second["pane"]["id"], second["note"]) == ("resumed", "found", pane, None), second
    assert first["session"]["id"] == author and windows() == ["#15 ledger"], windows()
    see(pane, "Do you want to proceed")
    *_, request = (request for request in rig.mock.requests if request.get("tools"))
    said = "".join(text_of(message["content"]) for message in request["messages"] if message["role"] == "user")
    assert "Show totals" in said and f"| {OTHER} wrote: This overflows." in said, said

    def current() -> str:
        return tmux("display", "-p", "-t", "towpath:", "#{pane_id}").strip()

    wait_for("the agent's own banner", lambda: banners() == 2)
    tmux("rename-window", "-t", pane, "renamed")
    tmux("new-window", "-t", "towpath:", "-n", "other", "sleep 600")
    for command in ("towpath next", "towpath investigate"):
        tmux("select-window", "-t", "towpath:other")
        rig.sh(f"{command} </dev/null")
        assert current() == pane and windows() == ["renamed", "other"], windows()
    tmux("send-keys", "-t", pane, "Enter")
    see(pane, "Mended.")
    wait_for("the agent's banner to go", lambda: banners() == 1)
    tmux("select-window", "-t", "towpath:other")
    rig.sh("dunstctl action 0")
    wait_for("the click to switch", lambda: current() == pane)

    happen(mine, do="comment", by=OTHER, body="And the sign?")
    assert towpath("investigate")["note"]["state"] == "pasted"
    rig.sh("towpath daemon restart")
    passes(1)
    assert banners() == 1
    os.kill(towpath("daemon", "status")["daemon"]["pid"], signal.SIGKILL)
    rig.sh("towpath daemon restart")
    passes(1)
    assert banners() == 1
    dunst.kill()
    dunst.wait()
    start_dunst(rig)
    wait_for("the banner to be shown again", lambda: banners() == 1)
    happen(mine, do="review", threads={"totals.py": "Mended."})
    assert banners() == 0

    configure('quiet_hours = "00:00-24:00"')
    rig.write(f"{repo}/.claude/settings.json", json.dumps({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch ~/ran"}]}]}}))
    rig.sh("git switch -qc theirs && git add -A && git commit -qm Hook && git switch -q totals", repo)
    theirs = {**mine, "number": 16, "author": OTHER, "headRefName": "theirs", "headRefOid": rig.sh("git rev-parse theirs", repo), "events": []}
    site.world["prs"].append(theirs)
    happen(theirs, do="request", who=ME)
    assert banners() == 0
    rig.script("asked to review", "Reviewed.")
    started = towpath("investigate")
    see(started["pane"]["id"], "Reviewed.")
    assert started["action"] == "started" and not (HOME / "ran").exists() and rig.sh("git branch --show-current", repo) == "totals"
    assert towpath("investigate")["pane"]["id"] == started["pane"]["id"]
    configure()
    passes(2)
    assert banners() == 1
    rig.sh("towpath daemon stop")
    assert banners() == 0
