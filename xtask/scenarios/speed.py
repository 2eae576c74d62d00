"""Times Towpath beside a peer, and at large sizes. Usage: speed.py FUNCTION TOWPATH CHECKS [PEER]"""

from __future__ import annotations

import importlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

COPIES, QUERY = 40, "hook"
COLD_RUNS, WARM_RUNS = 9, 41
LIST = ["sessions", "--all", "--json"]
SEARCH = ["search", QUERY, "--limit", "20", "--json"]


@dataclass
class Run:
    argv: list[str]
    prepare: Callable[[], object] = lambda: None


class Store:
    def __init__(self, home: Path, towpath: str, checks: str) -> None:
        sys.path.insert(0, checks)
        self.corpus = importlib.import_module("corpus")
        self.home, self.towpath = home, towpath
        self.env = {"HOME": str(home), "TOWPATH_HOME": str(home / "towpath"), "PATH": "/usr/bin:/bin"}
        home.mkdir()

    def fill(self, copies: int) -> Store:
        subprocess.run([sys.executable, "-B", self.corpus.__file__, self.home, str(copies)], check=True)
        os.sync()
        return self

    def fill_with_real_sessions(self) -> Store:
        source = Path(self.corpus.__file__).parent.parent / "attribution"
        truth = json.loads((source / "truth.json").read_text())
        importlib.import_module("attribution").Home(self.home, self.home).fill(source, truth)
        os.sync()
        return self

    def output(self, arguments: list[str]) -> bytes:
        return subprocess.run([self.towpath, *arguments], env=self.env, check=True, capture_output=True).stdout

    def settle(self) -> None:
        """Lists until every session's history is saved."""
        saved = -1
        while saved < (saved := sum(len(files) for _, _, files in os.walk(self.home / "towpath/state"))):
            self.output(LIST)
        os.sync()

    def forget(self, folder: str) -> Callable[[], None]:
        return lambda: (shutil.rmtree(self.home / folder, ignore_errors=True), os.sync())[0]

    def once(self, argv: list[str]) -> tuple[float, float]:
        """Milliseconds, and peak megabytes."""
        quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
        started = time.perf_counter()
        _, status, usage = os.wait4(os.posix_spawn(argv[0], argv, self.env, file_actions=quiet), 0)
        assert status == 0, (argv[:4], status)
        return (time.perf_counter() - started) * 1e3, usage.ru_maxrss / 1e3

    def medians(self, rounds: int, *runs: Run) -> list[float]:
        """The runs take turns, so that a slow minute slows them all."""
        times: list[list[float]] = [[] for _ in runs]
        for _ in range(rounds):
            for run, own in zip(runs, times):
                run.prepare()
                own.append(self.once(run.argv)[0])
        return [statistics.median(own) for own in times]


def peer(scratch: Path, towpath: str, checks: str, other: str) -> None:
    store = Store(scratch / "real", towpath, checks).fill_with_real_sessions()
    files = [str(path) for path in store.home.rglob("*.jsonl")]
    sessions = json.loads(store.output(LIST))["sessions"]
    [floor] = store.medians(COLD_RUNS, Run(["/bin/cat", *files]))
    print(f"\n{len(sessions)} sessions in {sum(map(os.path.getsize, files)) / 1e6:.0f} MB; `cat` takes {floor:.0f} ms\n")
    print("| Work | Towpath | Peer | Faster by | Target |\n|---|---|---|---|---|")
    lists, searches = (LIST, ["--json", "--all"]), (SEARCH, ["--json", "--limit", "20", QUERY])
    for work, (ours, theirs), is_cold, target in [
        ("First list", lists, True, 5), ("First search", searches, True, 2),
        ("Later list", lists, False, 3), ("Later search", searches, False, 2),
    ]:
        runs = Run([towpath, *ours]), Run([other, *theirs])
        if is_cold:
            runs[0].prepare, runs[1].prepare = store.forget("towpath"), store.forget(".cache")
        else:
            store.settle()
        own, peers = store.medians(COLD_RUNS if is_cold else WARM_RUNS, *runs)
        print(f"| {work} | {own:.0f} ms | {peers:.0f} ms | {peers / own:.1f}× | {target}× |", flush=True)
    for arguments in LIST, SEARCH:
        cached = store.output(arguments)
        store.forget("towpath/cache")()
        assert store.output(arguments) == cached, f"{arguments} differs without the cache"


def many_sessions(scratch: Path, towpath: str, checks: str) -> None:
    print("| Sessions | First list | Later list | `--limit 20` | Later search |\n|---|---|---|---|---|")
    for copies in COPIES, 10 * COPIES:
        store = Store(scratch / str(copies), towpath, checks).fill(copies)
        times = store.medians(3, Run([towpath, *LIST], store.forget("towpath")))
        store.settle()
        store.output(SEARCH)
        times += store.medians(11, Run([towpath, *LIST]), Run([towpath, *LIST, "--limit", "20"]), Run([towpath, *SEARCH]))
        print(f"| {len(json.loads(store.output(LIST))['sessions'])} |", *(f"{time:.0f} ms |" for time in times), flush=True)
        shutil.rmtree(store.home)


def large_transcript(scratch: Path, towpath: str, checks: str) -> None:
    """A Claude transcript is repeated, with new ids in its records each time."""
    store = Store(scratch / "home", towpath, checks).fill(1)
    path = max(store.home.glob(".claude/projects/*/*.jsonl"), key=os.path.getsize)
    data, session, copy = path.read_bytes(), path.stem.encode(), 0

    def grow(gigabytes: int) -> None:
        nonlocal copy
        with path.open("ab") as file:
            while file.tell() < gigabytes * 1e9:
                copy += 1
                file.write(store.corpus.with_own_ids(data, copy).replace(store.corpus.with_own_ids(session, copy), session))
        os.sync()

    def append() -> None:
        prompt = {"type": "user", "uuid": str(time.time_ns()), "sessionId": path.stem, "message": {"content": "Go on"}}
        with path.open("a") as file:
            print(json.dumps(prompt), file=file)

    grow(1)
    store.settle()
    unchanged, appended = store.medians(WARM_RUNS, Run([towpath, *LIST]), Run([towpath, *LIST], append))
    print(f"With a 1 GB transcript, a list takes {unchanged:.1f} ms, and {appended:.1f} ms after a line is appended")
    grow(5)
    longest = max(map(len, data.splitlines())) / 1e6
    for work, arguments in ("list", LIST), ("search", SEARCH):
        store.forget("towpath")()
        milliseconds, megabytes = store.once([towpath, *arguments])
        print(f"With 5 GB, and lines up to {longest:.2f} MB, a first {work} takes {milliseconds / 1e3:.1f} s and {megabytes:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        functions = {"peer": peer, "many_sessions": many_sessions, "large_transcript": large_transcript}
        functions[sys.argv[1]](Path(folder).resolve(), *sys.argv[2:])
