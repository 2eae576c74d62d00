"""What a scenario drives: repositories, the scripted model and Claude Code."""

from __future__ import annotations

import json
import shlex
import subprocess
from pathlib import Path
from typing import TypedDict

from helpers import Json, write
from isolation import HOME
from mock_api import Mock, Step, as_turn
from terminal import Terminal

KEY = "dummy-key-for-the-loopback-mock"
ALLOWED_TOOLS = ["Bash", "Read", "Edit", "Write", "NotebookEdit", "EnterWorktree", "ExitWorktree"]
FAKE_GH = """\
#!/bin/sh
url="https://github.com/example/$(basename "$(git remote get-url origin)" .git)/pull"
case "$1 $2 $*" in
  "pr create "*--head*) echo "a pull request for this branch already exists:" >&2
                        echo "$url/17" >&2; exit 1 ;;
  "pr create "*) echo "$url/42" ;;
  "pr list "*--limit*) echo "$url/7" ;;
  *) exit 1 ;;
esac
"""


class Commit(TypedDict):
    repo: str
    sha: str


class Rig:
    write = staticmethod(write)

    def __init__(self) -> None:
        self.mock = Mock()
        self.config = HOME / ".claude"
        self.terminals: list[Terminal] = []
        # Written to settings.json before each start of a client.
        self.settings: Json = {"permissions": {"allow": ALLOWED_TOOLS, "defaultMode": "default"}}
        self.env = {
            "HOME": str(HOME),
            "USER": "dev",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "PATH": f"{HOME}/bin:{HOME}/.local/bin:{HOME}/.local/node_modules/.bin:/usr/local/bin:/usr/bin:/bin",
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{self.mock.server_port}",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }
        write(HOME / "bin/gh", FAKE_GH).chmod(0o755)
        write(HOME / ".gitconfig", "[user]\nname = Dev\nemail = dev@example.com\n")

    def sh(self, command: str, cwd: str | Path = HOME) -> str:
        """Returns the output of a shell command, which must succeed."""
        return subprocess.check_output(command, shell=True, cwd=cwd, env=self.env, text=True).strip()

    def tmux(self, *arguments: str) -> str:
        command = ["tmux", "-u", "-L", "mock", "-f", "/dev/null", *arguments]
        return subprocess.run(command, env=self.env, capture_output=True, text=True).stdout

    def repo(self, name: str) -> str:
        """Creates a repository with one commit under ~/src."""
        root = f"{HOME}/src/{name}"
        write(f"{root}/README.md", "# Example\n")
        write(f"{root}/src/app.py", "TIMEOUT = 10\nRETRIES = 1\n")
        remote = shlex.quote(f"https://github.com/example/{Path(name).name}.git")
        self.sh(f"git init -qb main && git remote add origin {remote}", root)
        self.sh("git add . && git commit -qm 'Initial commit'", root)
        return root

    def commit(self, repo: str, revision: str = "HEAD") -> Commit:
        """Looks a commit up."""
        return {"repo": repo, "sha": self.sh(f"git rev-parse {shlex.quote(revision)}", repo)}

    def script(self, prompt: str, *steps: Step) -> None:
        """Sets the model's answers to any message that holds `prompt`."""
        self.mock.script[prompt] = [as_turn(step) for step in steps]

    def prepare(self, cwd: str) -> None:
        """Writes the settings, and answers the first-run questions for this folder."""
        write(self.config / "settings.json", json.dumps(self.settings))
        path = Path(self.env.get("CLAUDE_CONFIG_DIR", HOME)) / ".claude.json"
        state = json.loads(path.read_text()) if path.exists() else {}
        state.update(hasCompletedOnboarding=True, theme="dark")
        state["customApiKeyResponses"] = {"approved": [KEY[-20:]], "rejected": []}
        project = state.setdefault("projects", {}).setdefault(cwd, {})
        project.update(hasTrustDialogAccepted=True, allowedTools=[])
        project.setdefault("history", [])  # 1.0.x expects both lists.
        write(path, json.dumps(state))

    def open(self, cwd: str, *arguments: str, program: str = "claude") -> Terminal:
        """Starts the interactive client, or a program that starts it, and waits until it takes input."""
        self.prepare(cwd)
        terminal = Terminal(self, f"client{len(self.terminals)}", cwd, [program, *arguments])
        self.terminals.append(terminal)
        terminal.wait_until_ready()
        return terminal

    def headless(self, cwd: str, prompt: str, *steps: Step, flags: tuple[str, ...] = ()) -> str:
        """Plays one prompt through `claude -p`. Returns the session id, or "" if the client fails."""
        self.prepare(cwd)
        self.script(prompt, *steps)
        done = subprocess.run(
            ["claude", "-p", prompt, "--output-format", "json", *flags],
            cwd=cwd,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
        if done.returncode:
            print(f"exit {done.returncode}: {done.stderr}{done.stdout[:400]}")
            return ""
        return str(json.loads(done.stdout)["session_id"])

    def transcripts(self) -> dict[str, list[Json]]:
        """The records of each session by its id, without subagents."""
        return {
            path.stem: [json.loads(line) for line in path.read_bytes().splitlines()]
            for path in self.config.glob("projects/*/*.jsonl")
            if not path.name.startswith("agent-")
        }

    def new_id(self, *known: str) -> str:
        """The one session with an answer on disk that is not among the known ones."""
        (found,) = [
            session
            for session, records in self.transcripts().items()
            if session not in known and any(record["type"] == "assistant" for record in records)
        ]
        return found
