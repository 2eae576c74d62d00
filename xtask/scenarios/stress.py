"""Towpath under bad conditions, in a mount namespace of its own. Usage: stress.py FUNCTION TOWPATH CHECKS"""

from __future__ import annotations

import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

LIST = ["sessions", "--all"]
SEARCH = ["search", "test", "--limit", "500"]
Document = dict[str, Any]


class Home:
    def __init__(self, path: Path, program: str, checks: str) -> None:
        self.path, self.own, self.program = path, path / "towpath", program
        self.env = {"HOME": str(path), "TOWPATH_HOME": str(self.own), "PATH": "/usr/bin:/bin"}
        subprocess.run([sys.executable, "-B", f"{checks}/corpus.py", path, "2"], check=True)
        self.session = next(path.glob(".claude/projects/*/*-*-*-*.jsonl")).stem

    def start(self, arguments: list[str]) -> subprocess.Popen[bytes]:
        return subprocess.Popen([self.program, *arguments], env=self.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def ask(self, arguments: list[str]) -> Document:
        output, errors = (run := self.start([*arguments, "--json"])).communicate()
        assert run.returncode == 0, (arguments, errors)
        return json.loads(output)

    def answers(self, cause: str | None = None) -> list[Any]:
        """With no warning, or else with some, all of which name the cause."""
        documents = [self.ask(LIST), self.ask(SEARCH)]
        warnings = [warning["message"] for document in documents for warning in document["warnings"]]
        assert warnings and all(re.search(cause, warning) for warning in warnings) if cause else not warnings, warnings[:5]
        return [document["sessions"] for document in documents]

    def fresh_answers(self) -> list[Any]:
        shutil.rmtree(self.own, ignore_errors=True)
        return self.answers()

    def refuses(self, arguments: list[str], cause: str) -> None:
        _, errors = (run := self.start(arguments)).communicate()
        assert run.returncode == 1 and re.search(cause, errors.decode()), (arguments, run.returncode, errors)

    def state(self) -> dict[Path, bytes]:
        return {path: path.read_bytes() for path in self.own.glob("state/**/[!.]*.json*")}


def crowd(home: Home) -> None:
    """Sixteen commands at a time, while transcripts grow by pieces that end anywhere."""
    chance, rests = random.Random(1), {}
    for path in sorted(home.path.rglob("*.jsonl"))[::3]:
        data = path.read_bytes()
        path.write_bytes(data[: len(data) // 2])
        rests[path] = data[len(data) // 2 :]
    commands = [LIST, SEARCH, ["show", home.session], ["sessions", "--limit", "5"]] * 40
    with ThreadPoolExecutor(16) as pool:
        runs = pool.map(home.ask, commands)
        for pieces_left in range(60, 0, -1):
            for path, rest in rests.items():
                cut = len(rest) if pieces_left == 1 else chance.randint(0, 2 * len(rest) // pieces_left)
                with path.open("ab") as file:
                    file.write(rest[:cut])
                rests[path] = rest[cut:]
            time.sleep(0.05)
        problems = [warning for run in runs for warning in run["warnings"] if warning["kind"] in ("cache", "state")]
    assert not problems, problems[:5]
    assert home.answers() == home.fresh_answers()


def kills(home: Home) -> None:
    """SIGKILL comes at moments spread over a first search, a first list and the keeping of a transcript."""
    expected = home.answers()
    for arguments in SEARCH, LIST, ["keep", home.session]:
        shutil.rmtree(home.own)
        started = time.perf_counter()
        home.start(arguments).communicate()
        length, killed = time.perf_counter() - started, 0
        for step in range(25):
            shutil.rmtree(home.own, ignore_errors=True)
            run = home.start(arguments)
            time.sleep(length * step / 25)
            run.kill()
            killed += run.communicate() and run.returncode < 0
            assert all(json.loads(saved)["version"] for path, saved in home.state().items() if path.suffix == ".json")
            if arguments[0] == "keep":
                home.ask(arguments)
                [copy] = home.own.glob(f"state/kept/**/{home.session}.jsonl.zst")
                original = next(home.path.glob(f".claude/**/{copy.stem}"))
                assert subprocess.check_output(["zstd", "-dc", copy]) == original.read_bytes()
            else:
                assert home.answers() == expected
        assert killed >= 5, f"only {killed} runs of {arguments} were still going"


def full_disk(home: Home) -> None:
    """The disk fills before anything is stored, and again once there is state to lose."""
    expected, cause = home.answers(), "No space left|disk is full"
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "none", home.own], check=True)
    for _ in range(2):
        saved = home.state()
        subprocess.run(f"cat /dev/zero > '{home.own}/filler'", shell=True, stderr=subprocess.DEVNULL)
        for transcript in home.path.glob(".codex/**/*.jsonl"):
            transcript.touch()
        assert home.answers(cause) == expected
        home.refuses(["keep", home.session], cause)
        assert home.state() == saved
        (home.own / "filler").unlink()
        assert home.answers() == expected
    subprocess.run(["umount", home.own], check=True)


def read_only(home: Home) -> None:
    """With a cache that is out of date, and with none."""
    expected, cause = home.answers(), "Read-only file system|readonly database"
    for transcript in home.path.glob(".codex/**/*.jsonl"):
        transcript.touch()
    for _ in range(2):
        subprocess.run(["mount", "--bind", "--read-only", home.path, home.path], check=True)
        try:
            assert home.answers(cause) == expected
            home.refuses(["keep", home.session], cause)
        finally:
            subprocess.run(["umount", home.path], check=True)
        shutil.rmtree(home.own, ignore_errors=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        functions = {function.__name__: function for function in (crowd, kills, full_disk, read_only)}
        functions[sys.argv[1]](Home(Path(scratch).resolve(), *sys.argv[2:]))
