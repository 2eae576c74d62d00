"""An interactive Claude Code, driven through tmux."""

from __future__ import annotations

import shlex
import time
from pathlib import Path
from typing import TYPE_CHECKING

from helpers import wait_for
from mock_api import Step

if TYPE_CHECKING:
    from rig import Rig

# A text in each dialog that can open at the start, and the keys that choose it.
DIALOGS = {
    "No, keep manual mode": ("Down", "Enter"),
    "Yes, I trust this folder": ("Down", "Enter"),
    "Yes, add it": ("Down", "Enter"),
}


class Terminal:
    """One client in a session of the rig's private tmux server."""

    def __init__(self, rig: Rig, name: str, cwd: str, argv: list[str]) -> None:
        self.rig = rig
        self.name = name
        # With `exec`, the pane's pid is the client's.
        rig.tmux("new-session", "-d", "-s", name, "-x160", "-y60", "-c", cwd, "exec " + shlex.join(argv))
        self.pid = int(rig.tmux("display", "-p", "-t", name, "#{pane_pid}"))

    def screen(self) -> str:
        return self.rig.tmux("capture-pane", "-p", "-t", self.name)

    def see(self, *texts: str) -> None:
        """Waits until one of the texts is on screen."""
        wait_for(f"{texts} on screen", lambda: any(text in self.screen() for text in texts))

    def wait_until_ready(self) -> None:
        """Answers dialogs until the client takes input."""
        while True:
            self.see("for shortcuts", "mode on", *DIALOGS)
            time.sleep(2)  # A dialog may still open, and ignores keys for a moment when it has.
            screen = self.screen()
            answers = [keys for question, keys in DIALOGS.items() if question in screen]
            if not answers:
                return
            self.keys(*answers[0])

    def keys(self, *keys: str) -> None:
        """Presses keys, given by their tmux names."""
        for key in keys:
            self.rig.tmux("send-keys", "-t", self.name, key)
            time.sleep(0.4)

    def type(self, text: str) -> None:
        self.rig.tmux("send-keys", "-t", self.name, "-l", "--", text)
        time.sleep(0.7)

    def send(self, text: str, settle: float = 1.5) -> None:
        """Types a line, presses Enter, and waits `settle` seconds."""
        self.type(text)
        self.see(text[-20:].strip())  # An Enter that arrives with the text counts as pasted.
        self.keys("Enter")
        time.sleep(settle)

    def ask(self, prompt: str, *steps: Step, wait: bool = True) -> None:
        """Scripts the model's answers to a prompt, and sends it."""
        self.rig.script(prompt, *steps)
        self.send(prompt, 0)
        if wait:
            self.finish(prompt)

    def finish(self, prompt: str) -> None:
        """Waits until the last step for a prompt is played."""
        wait_for(prompt, lambda: prompt in self.rig.mock.finished, 90)
        time.sleep(1.5)  # The client writes its transcript a moment late.

    def is_alive(self) -> bool:
        try:
            is_zombie = ") Z " in Path(f"/proc/{self.pid}/stat").read_text()
        except OSError:
            return False
        return not is_zombie

    def quit(self) -> None:
        for _ in range(10):
            self.keys("C-c", "C-c")
            time.sleep(1.5)
            if not self.is_alive():
                return
        raise TimeoutError("the client did not exit")
