"""What a scenario drives: repositories, the scripted model and Codex."""

from __future__ import annotations

import json
import subprocess
import time
from pathlib import Path

from helpers import wait_for, write
from isolation import HOME
from mock import Mock, Step

# Where the folder given as `--codex` is seen.
CLIENT = HOME / ".local/codex"
# The network is private, so the port is always free.
PORT = 8765
ENV = {
    "HOME": str(HOME),
    "USER": "dev",
    "SHELL": "/bin/bash",
    "LANG": "C.UTF-8",
    "TERM": "xterm-256color",
    "PATH": f"{HOME}/bin:{CLIENT}/bin:/usr/bin:/bin:/usr/sbin",
}
CONFIG = """\
model_provider = "mock"
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
disable_paste_burst = true
chatgpt_base_url = "http://127.0.0.1:{port}/"
model_instructions_file = "{instructions}"
{top}
[analytics]
enabled = false
[skills.bundled]
enabled = false
[tui]
show_tooltips = false
[features]
apps = false
plugins = false
remote_plugin = false
daemon_updates = false
{features}
[model_providers.mock]
name = "mock"
base_url = "http://127.0.0.1:{port}/v1"
wire_api = "responses"
"""
FAKE_GH = """\
#!/bin/sh
url="https://github.com/example/$(basename "$(git remote get-url origin)" .git)/pull"
case "$*" in
  "pr create"*--base\\ missing*) echo "pull request create failed: base branch not found" >&2; exit 1 ;;
  "pr create"*--title\\ Duplicate*) printf 'a pull request already exists:\\n%s/7\\n' "$url" >&2; exit 1 ;;
  "pr create"*) n=$(($(cat ~/.pr-number 2>/dev/null || echo 40) + 1)); echo $n > ~/.pr-number; echo "$url/$n" ;;
  *) echo "$url/7" ;;
esac
"""
REPO_FILES = {
    "README.md": "# Example\n",
    "src/app.py": "LIMIT = 1\n",
    "src/util.py": "RETRIES = 1\n",
    "docs/old.md": "old\n",
}
# In the dialog that offers a newer model.
KEEP_MODEL = "Use existing model"


class Rig:
    """The interactive client runs in the session `ui` of a private tmux server."""

    write = staticmethod(write)

    def __init__(self) -> None:
        self.mock = Mock(PORT)
        self.env = dict(ENV)
        self.home = HOME / ".codex"
        self.program = "codex"  # Replace it to start the client through another program.
        self.trusted: list[str] = []
        self.settings = ("", "")  # The last arguments of `configure`.
        write(HOME / "bin/gh", FAKE_GH).chmod(0o755)
        # Codex runs commands in a login shell, which resets PATH.
        write(HOME / ".bash_profile", f"export PATH={ENV['PATH']}:$PATH\n")
        write(HOME / ".gitconfig", "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n")
        self.configure()

    def sh(self, command: str, cwd: Path | str = HOME) -> str:
        """Returns the output and errors of a shell command, which may fail."""
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=cwd,
            env=self.env,
            text=True,
            timeout=120,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        return done.stdout.strip()

    def configure(self, top: str = "", features: str = "") -> None:
        """Writes config.toml with extra top-level keys and feature switches."""
        self.settings = (top, features)
        # The built-in system prompt is long, and would be in every request and rollout.
        instructions = write(HOME / "prompt.md", "You are a coding agent.\n")
        config = CONFIG.format(port=PORT, instructions=instructions, top=top, features=features)
        projects = "".join(f'[projects."{path}"]\ntrust_level = "trusted"\n' for path in self.trusted)
        write(self.home / "config.toml", config + projects)
        write(self.home / "app-server-daemon/settings.json", '{"updater": {"autoUpdateEnabled": false}}')

    def trust(self, path: str) -> str:
        self.trusted.append(path)
        self.configure(*self.settings)
        return path

    def repo(self, name: str) -> str:
        """Creates a trusted repository with one commit under ~/src."""
        root = HOME / "src" / name
        for file, text in REPO_FILES.items():
            write(root / file, text)
        origin = f"https://github.com/example/{name.replace(' ', '-')}.git"
        self.sh(f"git init -q && git add . && git commit -qm 'Start {name}' && git remote add origin {origin}", root)
        return self.trust(str(root))

    def rollouts(self, thread: str = "") -> list[Path]:
        """The transcripts of one thread or of all, oldest first."""
        found = [*self.home.glob("sessions/**/rollout-*"), *self.home.glob("archived_sessions/**/rollout-*")]
        return sorted((path for path in found if thread in path.name), key=lambda path: path.name)

    def newest(self) -> str:
        """The id of the thread whose rollout was created last."""
        path = self.rollouts()[-1]
        data = subprocess.check_output(["zstdcat", path]) if path.suffix == ".zst" else path.read_bytes()
        header = json.loads(data.partition(b"\n")[0])
        return str(header.get("payload", header)["id"])

    def count(self, text: str) -> int:
        """How often a text occurs in the rollouts that are not compressed."""
        return sum(path.read_text().count(text) for path in self.rollouts() if path.suffix == ".jsonl")

    def exec(self, cwd: str, prompt: str, *steps: Step, args: tuple[str, ...] = ()) -> str:
        """Plays one turn through `codex exec`, and returns the newest thread's id."""
        self.mock.script(prompt, *steps)
        done = subprocess.run(
            [self.program, "exec", *args, prompt],
            cwd=cwd,
            env=self.env,
            text=True,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=120,
        )
        if done.returncode:
            raise RuntimeError(done.stdout + done.stderr)
        return self.newest()

    def tmux(self, *arguments: str) -> str:
        command = ["tmux", "-u", "-L", "codex-rig", *arguments]
        return subprocess.run(command, env=self.env, text=True, capture_output=True).stdout

    def screen(self) -> str:
        return self.tmux("capture-pane", "-p", "-t", "ui").rstrip()

    def open(self, cwd: str, *arguments: str, ready: str = " · ~/") -> None:
        """Starts the interactive client, and waits until `ready` is on screen."""
        self.tmux("new-session", "-d", "-s", "ui", "-x", "140", "-y", "45", "-c", cwd, "env", self.program, *arguments)
        wait_for("the client to start", lambda: ready in self.screen() or KEEP_MODEL in self.screen())
        if KEEP_MODEL in self.screen():
            self.keys("Down", "Enter")
            wait_for("the client to start", lambda: ready in self.screen())
        time.sleep(1.5)

    def keys(self, *keys: str) -> None:
        """Presses keys, given by their tmux names."""
        for key in keys:
            self.tmux("send-keys", "-t", "ui", key)
            time.sleep(0.7)

    def type(self, text: str) -> None:
        """Types a line and presses Enter."""
        self.tmux("send-keys", "-t", "ui", "-l", text)
        time.sleep(0.7)
        self.keys("Enter")

    def turn(self, prompt: str, *steps: Step, wait: bool = True) -> None:
        """Types a prompt and, unless told otherwise, waits until its steps are played."""
        self.mock.script(prompt, *steps)
        self.type(prompt)
        if wait:
            wait_for(prompt, lambda: not self.mock.scripts[prompt] and "to interrupt" not in self.screen())
            time.sleep(1.2)

    def close(self) -> None:
        self.type("/quit")
        wait_for("the client to exit", lambda: not self.tmux("list-sessions"))
