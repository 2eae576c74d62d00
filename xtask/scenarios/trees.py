"""Folders of instruction files in which each file's text names it, for the scenarios of both rigs."""

from __future__ import annotations

import json
import os
import random
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

FOLDERS = ["..", ".", "a", "a/b", "c"]


@dataclass
class Tree:
    """A repository, and the folder in it that a client is launched in. Paths are from its top."""

    name: str
    files: dict[str, str]
    cwd: str = "."
    read: list[str] = field(default_factory=list)
    links: dict[str, str] = field(default_factory=dict)
    setup: str = "true"
    settings: Any = None

    def build(self, env: dict[str, str]) -> Path:
        """In a file's text, `$` stands for its mark."""
        top = Path(env["HOME"], "trees", self.name, "repo")
        top.mkdir(parents=True)
        script = f"git init -q && git commit -q --allow-empty -m Start && {self.setup}"
        subprocess.run(script, shell=True, cwd=top, env=env, check=True)
        (top / self.cwd).mkdir(parents=True, exist_ok=True)
        for name, text in {**dict.fromkeys(self.read, "Code."), **self.files}.items():
            path = Path(os.path.normpath(top / name))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text.replace("$", f"RULE<{name}>"))
        for name, target in self.links.items():
            (top / name).symlink_to(target)
        return top


def marked(*names: str) -> dict[str, str]:
    return dict.fromkeys(names, "$\n")


def random_tree(seed: int, names: list[str], texts: list[str]) -> Tree:
    chance = random.Random(seed)
    density = chance.choice([0.15, 0.4])
    paths = [os.path.normpath(f"{folder}/{name}") for folder in FOLDERS for name in names]
    files = {path: chance.choice(texts) for path in paths if chance.random() < density}
    read = [f"{folder}/code.py" for folder in chance.sample(FOLDERS[1:], 2)]
    return Tree(f"seed{seed}", files, chance.choice([".", ".", "a"]), read)


def marks(value: Any) -> list[str]:
    """The files whose text is in a request or a rendering, in order."""
    return re.findall(r"RULE<(.*?)>", json.dumps(value))


def predict(program: str, env: dict[str, str], harness: str, cwd: Path, touched: list[Path]) -> Any:
    touches = [word for path in touched for word in ("--touch", str(path))]
    command = [program, "instructions", str(cwd), "--as", harness, "--render", "--json", *touches]
    return json.loads(subprocess.check_output(command, env=env))
