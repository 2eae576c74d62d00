"""Scenarios for the fake GitHub. Usage: github.py FUNCTION TOWPATH RIG DEPENDENCIES"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import time
from datetime import datetime, timezone
from pathlib import Path

from fake_github import Json, Site, serve

ME, OTHER, LEDGER = "wren-tallowick", "ossie-brandlock", "quillmere/ledger"
FAULTS = {
    "401": "signed_out", "502": "overloaded", "timeout": "overloaded", "rate_limit": "rate_limited",
    "secondary": "throttled", "hang": "timed_out", "partial": "saml",
}


def name(pull: Json) -> str:
    return f"{pull['repo']}#{pull['number']}"


def turns(site: Site) -> dict[str, Json]:
    def turn(pull: Json) -> Json:
        reasons = {reason["attention"]: reason["since"].replace(".000", "") for reason in pull["reasons"]}
        return [pull["relationship"], pull["attention"], pull["since"], reasons]

    return {name(pull): turn(pull) for pull in site.json("prs", "--all")["pull_requests"]}


def expected_turns(site: Site) -> dict[str, Json]:
    listed = {key: pull for key, pull in site.expected["prs"].items() if pull["relationship"]}
    return {key: [pull[field] for field in ("relationship", "attention", "since", "reasons")] for key, pull in listed.items()}


def read_in_full(requests: list[Json]) -> int:
    return sum(len(request["request"]["variables"]["ids"]) for request in requests if "committedDate" in request["request"]["query"])


def plain_pull(number: int, author: str, events: list[Json], **fields: Json) -> Json:
    opened = f"2026-03-01T{number // 60 % 24:02}:{number % 60:02}:00Z"
    return {"repo": LEDGER, "number": number, "title": f"Change {number}", "author": author, "createdAt": opened, "events": events, **fields}


def queue(site: Site) -> None:
    """The queue is as expected, follows each kind of change, reads only what changed, and pages every list."""
    site.fetch()
    assert turns(site) == expected_turns(site)
    assert [name(pull) for pull in site.json("prs")["pull_requests"]] == site.expected["queue"]
    assert read_in_full(site.fetch()) == 0 and turns(site) == expected_turns(site)

    at = "2026-03-05T20:00:00Z"
    for number in (1, 3, 25):
        assert site.run("prs", "snooze", f"ledger#{number}").returncode == 0
    site.pull(f"{LEDGER}#1")["events"].append({"at": at, "do": "comment", "by": "lintomat-q", "body": "Built."})
    site.pull(f"{LEDGER}#3")["events"].append({"at": at, "do": "comment", "body": "Anyone?"})
    site.pull(f"{LEDGER}#7")["events"].append({"at": at, "do": "unrequest", "who": ME})
    site.pull(f"{LEDGER}#8")["events"].append({"at": at, "do": "close"})
    site.pull(f"{LEDGER}#18")["mergeable"] = "CONFLICTING"
    site.pull(f"{LEDGER}#21")["mergeable"] = "UNKNOWN"
    site.pull(f"{LEDGER}#19")["autoMergeRequest"] = {"enabledAt": at}
    site.publish()
    assert read_in_full(site.fetch()) == 3
    waiting = {pull["number"]: pull["attention"] for pull in site.json("prs")["pull_requests"] if pull["repo"] == LEDGER}
    assert not {1, 7, 8, 19, 25} & waiting.keys() and 3 in waiting and waiting[18] == waiting[21] == "conflict", waiting

    # In each, what decides is on a later page.
    def many(count: int, event: Json) -> list[Json]:
        return [{"at": "2026-03-02T00:00:00Z", "repeat": count, **event}]

    threads = {f"file{number}": "Fine." for number in range(140)}
    bot = {"by": "lintomat-q"}
    site.world["prs"] = [
        plain_pull(1, ME, [*many(150, {"do": "comment", "body": "Built.", **bot}), {"at": at, "do": "comment", "by": OTHER, "body": "Why?"}]),
        plain_pull(2, ME, [*many(1, {"do": "review", "threads": threads, **bot}), {"at": at, "do": "review", "by": OTHER, "threads": {"last": "Why?"}}]),
        plain_pull(3, ME, [*(many(1, {"do": "check", "name": f"c{n}", "result": "SUCCESS"})[0] for n in range(120)), {"at": at, "do": "check", "name": "last", "result": "TIMED_OUT"}]),
        plain_pull(4, OTHER, [*(many(1, {"do": "request", "who": f"person{n}"})[0] for n in range(40)), {"at": at, "do": "request", "who": ME}]),
        *(plain_pull(number, OTHER, [], repo="quillmere/signals") for number in range(5, 110)),
    ]
    site.publish()
    site.new_home(["Quillmere/sig"])
    site.fetch()
    found = turns(site)
    reasons = ["feedback", "feedback", "checks_failed", "review_requested"]
    for number, reason in enumerate(reasons, 1):
        _, attention, _, since = found[f"{LEDGER}#{number}"]
        assert (attention, since[reason]) == (reason, at), number
    assert len(found) == 109 and found["quillmere/signals#109"][:2] == ["observer", "new_pr"]

    site.world["prs"] = [plain_pull(number, ME, [], openedAsDraft=True) for number in range(1, 1021)]
    site.publish()
    site.new_home()
    with site.fault("secondary committedDate"):
        assert len(site.json("daemon", "run", "--once")["incomplete"]) == 1020


def faults(site: Site) -> None:
    """Under each fault, a first pass is no empty queue, a later one keeps what it had, and the next recovers."""
    site.fetch()
    good, sentences = site.home, set()
    for fault, kind in FAULTS.items():
        site.now = datetime.now(timezone.utc)
        with site.fault(fault):
            site.new_home()
            assert site.run("daemon", "run", "--once").returncode == 1
            first = site.json("prs", "--all")
            assert first["stale"] and (first["fetched_at"] is None) == (fault != "partial"), first
            assert "Nothing is waiting" not in site.run("prs").stdout

            site.new_home()
            shutil.copytree(good, site.home, dirs_exist_ok=True)
            failed = site.run("daemon", "run", "--once")
            assert failed.returncode == 1 and "hint:" in failed.stderr, failed
            sentences.add(failed.stderr)
            kept = site.json("prs", "--all")
            assert [problem["kind"] for problem in kept["problems"]] == [kind], kept["problems"]
            marks = [pull["stale"] for pull in kept["pull_requests"]]
            assert turns(site) == expected_turns(site) and kept["stale"] and (any if fault == "partial" else all)(marks)
        if kind in ("rate_limited", "throttled"):
            site.requests()
            site.wait(seconds=50 if kind == "throttled" else 1800)
            assert site.run("daemon", "run", "--once").returncode == 1 and site.requests() == []
            site.wait(seconds=20 if kind == "throttled" else 1810)
        site.fetch()
        assert turns(site) == expected_turns(site) and not site.json("prs")["stale"]
    assert len(sentences) == len(set(FAULTS.values()))

    site.new_home()
    with site.fault(r'502 "size":100|first: (30|100)\b'):
        site.fetch()
    assert turns(site) == expected_turns(site)
    site.new_home()
    with site.fault("502 Y3Vy"):
        assert [name(pull) for pull in site.json("daemon", "run", "--once")["incomplete"]] == [f"{LEDGER}#14"]
    assert turns(site).keys() == expected_turns(site).keys() - {f"{LEDGER}#14"}

    def problem() -> str:
        return site.json("daemon", "run", "--once")["problems"][0]["kind"]

    (site.folder / "gh/config.yml").write_text(f'version: "1"\nhttp_unix_socket: {site.folder}/nobody\n')
    assert problem() == "offline"
    del site.env["GH_TOKEN"]
    assert problem() == "signed_out"
    (site.folder / "bin/gh").unlink()
    assert problem() == "no_gh"


def session_on(site: Site, id: str, remote: str, branch: str, at: str = "2026-03-02T05:00:00Z") -> Path:
    """Makes a repository on that branch, and a session that edited a file there."""
    repo = site.folder / "src" / id
    repo.mkdir(parents=True)
    env = {**site.env, "GIT_AUTHOR_DATE": "2025-01-01T00:00:00Z", "GIT_COMMITTER_DATE": "2025-01-01T00:00:00Z"}
    for words in (["init", "-qb", branch], ["remote", "add", "origin", remote], ["commit", "-qm", "Start", "--allow-empty"]):
        subprocess.run(["git", "-c", "user.name=Dev", "-c", "user.email=dev@example.com", *words], cwd=repo, env=env, check=True)
    messages = [
        ("user", "Work on it"),
        ("assistant", [{"type": "tool_use", "id": "t1", "name": "Edit", "input": {"file_path": f"{repo}/file"}}]),
        ("user", [{"type": "tool_result", "tool_use_id": "t1", "content": "Done"}]),
    ]
    common = {"sessionId": id, "cwd": str(repo), "timestamp": at, "gitBranch": branch, "version": "2.1.358"}
    records = [{**common, "type": role, "uuid": f"{id}-{n}", "message": {"content": text}} for n, (role, text) in enumerate(messages)]
    transcript = site.folder / ".claude/projects/any" / f"{id}.jsonl"
    transcript.parent.mkdir(parents=True, exist_ok=True)
    transcript.write_text("".join(json.dumps(record) + "\n" for record in records))
    return repo


def links(site: Site) -> None:
    """Branch look-ups are as expected, and their links outlive a branch, a rename and every fault."""

    def shown(id: str, *flags: str) -> list[Json]:
        return site.json("show", id, *flags)["pull_requests"]

    for number, case in enumerate(site.expected["branches"]):
        session_on(site, f"a{number}", f"git@github.com:{case['origin']}.git", case["branch"])
        assert shown(f"a{number}") == [] and site.requests() == []
        found = [name(pull) for pull in shown(f"a{number}", "--refresh")]
        assert sorted(found) == case["all"] and next(iter(found), None) == case["current"], (case, found)
        assert len(site.requests()) == 1
    fork = "https://github.com/wren-tallowick/signals"
    session_on(site, "b0", fork, "fix", at="2025-11-01T00:00:00Z")
    session_on(site, "b1", fork, "fix", at="2026-06-01T00:00:00Z")
    assert shown("b0", "--refresh") == shown("b1", "--refresh") == []
    site.wait(seconds=59)
    assert shown("a1", "--refresh")[0]["checked_at"] == "2026-03-06T00:00:00.000Z" and site.requests() == []

    site.fetch()
    made = {name(pull): pull["session"]["id"] for pull in site.json("prs", "--all")["pull_requests"] if pull["session"]}
    assert made == {f"{LEDGER}#15": "a0", "quillmere/signals#2": "a1"}, made

    shutil.rmtree(site.folder / "src/a0")
    shutil.rmtree(site.home / "cache")
    site.pull(f"{LEDGER}#15")["events"].append({"at": "2026-03-05T20:00:00Z", "do": "close", "merged": True})
    site.world["repos"]["quillmere/books"] = {"formerNames": [LEDGER]}
    del site.world["repos"][LEDGER]
    site.publish()
    site.wait(seconds=2)
    (link,) = shown("a0", "--refresh")
    assert (name(link), link["state"], link["url"]) == ("quillmere/books#15", "merged", "https://github.com/quillmere/books/pull/15")
    assert site.json("who", link["url"])["sessions"][0]["id"] == "a0"

    for fault, kind in FAULTS.items():
        # The hole is in the first of a list, and the branch of a1 has its two further down.
        id = "a0" if fault == "partial" else "a1"
        site.wait(hours=2)
        before = shown(id, "--refresh")
        assert not any(link["offline"] for link in before), before
        site.wait(minutes=2)
        with site.fault(fault):
            after = shown(id, "--refresh")
        kept = [{**link, "offline": True, "problem": kind} for link in before]
        assert after == shown(id) == kept and "offline" in site.run("show", id).stdout, (fault, after)


def bench(site: Site) -> None:
    """30 and then 300 open pull requests, each with a conversation, and two in five the user's own with failed checks."""
    at = "2026-03-03T00:00:00Z"
    talk = [
        {"at": "2026-03-02T00:00:00Z", "do": "review", "by": ME, "threads": {"a": "Why? " * 40, "b": "And this? " * 40}},
        {"at": at, "do": "review", "by": OTHER, "threads": {"a": "Because. " * 40}, "repeat": 2},
        {"at": at, "do": "comment", "by": OTHER, "body": "Some words. " * 40, "repeat": 3},
        {"at": at, "do": "check", "name": "test", "result": "FAILURE"},
        {"at": at, "do": "request", "who": "quillmere/core"},
    ]
    print("| Pull requests | Pass | Requests | Points | Time | Peak memory, of Towpath or `gh` |\n|---|---|---|---|---|---|")
    for count in 30, 300:
        site.world["prs"] = [plain_pull(number, ME if number % 5 < 2 else OTHER, talk) for number in range(1, count + 1)]
        site.publish()
        site.new_home([LEDGER])
        for label in ("First", "Unchanged"):
            started = time.monotonic()
            process = subprocess.Popen([site.program, "daemon", "run", "--once"], env=site.env, stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            requests, seconds = site.requests(), time.monotonic() - started
            points = sum(request["cost"] for request in requests)
            print(f"| {count} | {label} | {len(requests)} | {points} | {seconds:.1f} s | {usage.ru_maxrss * 1024 / 1e6:.0f} MB |")
            assert status == 0 and len(turns(site)) == count
    assert points <= 20


if __name__ == "__main__":
    with serve(sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4])) as served:
        {"queue": queue, "faults": faults, "links": links, "bench": bench}[sys.argv[1]](served)
