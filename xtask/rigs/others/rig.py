"""What a scenario drives: repositories, the scripted model and one client."""

from __future__ import annotations

import os
import shlex
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from clients import Client
from helpers import wait_for, write
from isolation import HOME
from mock import Mock, Step

# Holds the folders given as `--install`, as 0, 1 and so on.
PROGRAMS = Path("/home/.programs")
FAKE_GH = """\
#!/bin/sh
url="https://github.com/example/$(basename "$(git remote get-url origin)" .git)/pull"
case "$*" in
  "pr create"*Duplicate*) printf 'a pull request already exists:\\n%s/7\\n' "$url" >&2; exit 1 ;;
  "pr create"*) echo "$url/42" ;;
  "pr view"*) echo "$url/7" ;;
  *) exit 1 ;;
esac
"""


class Rig:
    """The interactive client runs in the session `ui` of a private tmux server."""

    write = staticmethod(write)

    def __init__(self, client: Client) -> None:
        self.mock = Mock()
        self.client = client
        self.seen_ids: set[str] = set()
        installed = [str(folder) for pattern in client.bins for folder in sorted(PROGRAMS.glob(f"*/{pattern}"))]
        self.env = {
            "HOME": str(HOME),
            "USER": "dev",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "PATH": ":".join([f"{HOME}/bin", *installed, "/usr/local/bin", "/usr/bin", "/bin"]),
            **client.configure(self.mock.url),
        }
        write(HOME / "bin/gh", FAKE_GH).chmod(0o755)
        # A login shell resets PATH.
        write(HOME / ".bash_profile", f"export PATH={self.env['PATH']}\n")
        write(HOME / ".gitconfig", "[user]\nname = Dev\nemail = dev@example.com\n")

    def run(self, argv: list[str], cwd: str | Path = HOME) -> subprocess.CompletedProcess[str]:
        """Runs a program, which may fail. Its errors are part of `stdout`."""
        return subprocess.run(
            argv,
            cwd=cwd,
            env={**self.env, "PWD": str(cwd)},
            text=True,
            timeout=180,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    def sh(self, command: str, cwd: str | Path = HOME) -> str:
        return self.run(["bash", "-c", command], cwd).stdout.strip()

    def repo(self, name: str) -> str:
        """Creates a repository with one commit under ~/src."""
        root = HOME / "src" / name
        write(root / "README.md", f"# {name}\n")
        write(root / "src/app.py", "LIMIT = 1\nRETRIES = 1\n")
        remote = shlex.quote(f"https://github.com/example/{root.name.replace(' ', '-')}.git")
        self.sh(f"git init -qb main && git add . && git commit -qm Start && git remote add origin {remote}", root)
        return str(root)

    def once(self, cwd: str, prompt: str, *steps: Step, args: tuple[str, ...] = ()) -> None:
        """Plays one turn without the terminal interface."""
        self.mock.script(prompt, *steps)
        done = self.run([self.client.name, *self.client.once(prompt), *args], cwd)
        if done.returncode or self.mock.scripts[prompt]:
            raise RuntimeError(f"exit {done.returncode}: {done.stdout}")

    def tmux(self, *arguments: str) -> str:
        return self.run(["tmux", "-u", "-L", "rig", "-f", "/dev/null", *arguments]).stdout

    def screen(self) -> str:
        return self.tmux("capture-pane", "-p", "-t", "ui").rstrip()

    def see(self, *texts: str) -> None:
        """Waits until one of the texts is on screen."""
        wait_for(f"{texts} on screen", lambda: any(text in self.screen() for text in texts), 90)

    def open(self, cwd: str, *arguments: str, program: str = "") -> None:
        """Starts the interactive client, or a program that starts it, and waits for its input box."""
        command = "exec " + shlex.join([program or self.client.name, *arguments])
        self.tmux("new-session", "-d", "-s", "ui", "-x150", "-y50", "-c", cwd, command)
        self.see(*self.client.ready)
        time.sleep(3)

    def keys(self, *keys: str) -> None:
        """Presses keys, given by their tmux names."""
        for key in keys:
            self.tmux("send-keys", "-t", "ui", key)
            time.sleep(0.7)

    def send(self, text: str, settle: float = 2) -> None:
        """Types a line, presses Enter, and waits `settle` seconds."""
        for piece in (text[:1], text[1:]):  # While the box counts as empty, `?` is a shortcut.
            self.tmux("send-keys", "-t", "ui", "-l", "--", piece)
            time.sleep(1)
        self.see(text[1:][-20:].strip())  # An Enter that arrives with the text counts as pasted.
        time.sleep(0.5)
        self.keys("Enter")
        time.sleep(settle)

    def insist(self, what: str, is_done: Callable[[], object]) -> None:
        """Waits for a sent line to take effect. A busy client can lose an Enter, and a spare one does no harm."""
        for _ in range(15):
            try:
                wait_for(what, is_done, 8)
                return
            except TimeoutError:
                self.keys("Enter")
        raise TimeoutError(what)

    def ask(self, prompt: str, *steps: Step) -> None:
        """Types a prompt, and waits until its last step is played and, if that is a text, shown."""
        self.mock.script(prompt, *steps)
        self.send(prompt, 0)
        self.insist(prompt, lambda: len(self.mock.scripts[prompt]) < len(steps))
        wait_for(prompt, lambda: not self.mock.scripts[prompt], 180)
        if isinstance(steps[-1], str):
            self.see(steps[-1])
        time.sleep(4)

    def close(self) -> None:
        self.send(self.client.quit, 0)
        self.insist("the client to exit", lambda: self.run(["tmux", "-L", "rig", "has-session"]).returncode != 0)

    def crash(self) -> None:
        """Kills the interactive client's process group."""
        os.killpg(int(self.tmux("display", "-p", "-t", "ui", "#{pane_pid}")), signal.SIGKILL)
        time.sleep(2)

    def new_id(self) -> str:
        """The one session that has appeared since the last call."""
        (found,) = self.client.ids() - self.seen_ids
        self.seen_ids.add(found)
        return found
