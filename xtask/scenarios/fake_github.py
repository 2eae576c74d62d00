"""A scratch home in which the real `gh` talks to the fake GitHub, and to nothing else."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

Json = Any


class Site:
    def __init__(self, program: str, rig: Path, folder: Path) -> None:
        self.program, self.folder = program, folder
        self.world = json.loads((rig / "world.json").read_text())
        self.expected = json.loads((rig / "expected.json").read_text())
        self.now = datetime.fromisoformat("2026-03-06T00:00:00+00:00")
        (folder / "bin").mkdir()
        for name in ("gh", "git"):
            (folder / "bin" / name).symlink_to(shutil.which(name) or name)
        self.env = {
            "PATH": str(folder / "bin"), "HOME": str(folder), "GH_CONFIG_DIR": str(folder / "gh"), "GH_TOKEN": "dummy",
            "GIT_CONFIG_NOSYSTEM": "1", "CLICOLOR_FORCE": "1", "NO_COLOR": "1", "GH_FORCE_TTY": "80", "GH_HOST": "elsewhere.invalid",
        }
        self.new_home()

    def new_home(self, watched: list[str] | None = None) -> None:
        self.home = Path(tempfile.mkdtemp(dir=self.folder))
        self.env["TOWPATH_HOME"] = str(self.home)
        watched, ignored = json.dumps(watched or self.expected["watched"]), json.dumps(self.expected["ignoredLogins"])
        (self.home / "config.toml").write_text(f"[prs]\nwatched = {watched}\nignored_logins = {ignored}\ntimeout_seconds = 8\n")

    def wait(self, **time: float) -> None:
        self.now += timedelta(**time)

    def run(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        env = {**self.env, "TOWPATH_TEST_NOW": self.now.isoformat()}
        return subprocess.run([self.program, *arguments], env=env, cwd=self.folder, capture_output=True, text=True, timeout=300)

    def json(self, *arguments: str) -> Json:
        return json.loads(self.run(*arguments, "--json").stdout)

    def fetch(self) -> list[Json]:
        """Makes a pass, which must be complete, and returns its requests."""
        self.requests()
        done = self.run("daemon", "run", "--once")
        assert done.returncode == 0, done
        return self.requests()

    def requests(self) -> list[Json]:
        """Those since the last call."""
        log = self.folder / "requests.jsonl"
        requests = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
        log.unlink(missing_ok=True)
        assert not any(request.get("unmodelled") for request in requests), requests
        return requests

    def pull(self, name: str) -> Json:
        return next(pull for pull in self.world["prs"] if f"{pull['repo']}#{pull['number']}" == name)

    def publish(self) -> None:
        (self.folder / "world.new").write_text(json.dumps(self.world))
        os.replace(self.folder / "world.new", self.folder / "world.json")

    @contextmanager
    def fault(self, text: str) -> Iterator[None]:
        (self.folder / "fault").write_text(text)
        yield
        (self.folder / "fault").unlink()


@contextmanager
def serve(program: str, rig: Path, dependencies: Path) -> Iterator[Site]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        env = {**os.environ, "FAKE_GITHUB_DEPS": str(dependencies)}
        server = subprocess.Popen([rig / "start.sh", folder], env=env, stdout=subprocess.PIPE, text=True)
        try:
            assert server.stdout and server.stdout.readline() == "ready\n"
            yield Site(program, rig, folder)
        finally:
            server.terminate()
            server.wait()
