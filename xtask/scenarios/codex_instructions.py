"""Scenarios of project instructions for the Codex rig."""

from __future__ import annotations

import json
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

from mock import call, custom, say
from run import OUT

sys.path.append(str(Path(__file__).parent))
from trees import Tree, marked, marks, predict, random_tree

if TYPE_CHECKING:
    from run import Rig

TOWPATH = str(OUT / "towpath")
NAMES = ["AGENTS.md", "AGENTS.md", "AGENTS.override.md", "CLAUDE.md"]
FALLBACK = 'project_doc_fallback_filenames = ["CLAUDE.md"]\n'
LONG = "$\n" + "".join(f"Ligne numéro {number}.\n" for number in range(2000))
CHAIN = marked("../AGENTS.md", "AGENTS.md", "a/AGENTS.md", "a/b/AGENTS.md")
TREES = [
    Tree("chain", CHAIN, "a"),
    Tree("override", {**CHAIN, "AGENTS.override.md": "", **marked("a/AGENTS.override.md")}, "a/b"),
    Tree("starved", {**CHAIN, "AGENTS.md": LONG}, "a"),
    Tree("mid-character", {"AGENTS.md": "$" + "é" * 40}, settings="project_doc_max_bytes = 20"),
    Tree("off", CHAIN, settings="project_doc_max_bytes = 0"),
    Tree("twice", marked("AGENTS.md"), "a", links={"a/AGENTS.md": "../AGENTS.md"}),
    Tree("folder", marked("AGENTS.override.md/file", "AGENTS.md")),
    Tree("markers", {**CHAIN, "../.top": ""}, "a", settings='project_root_markers = [".top"]'),
    Tree("no-markers", CHAIN, "a", settings="project_root_markers = []"),
    Tree("project", {**marked("CLAUDE.md"), ".codex/config.toml": FALLBACK}),
    Tree("worktree", marked("AGENTS.md", "w/AGENTS.md"), "w", setup="git worktree add -q w"),
    *(random_tree(seed, NAMES, ["$\n", "$\n", " \n", LONG]) for seed in range(10)),
]


def predictions(rig: Rig) -> None:
    """What the real Codex sends is what `instructions --as codex` predicts, to the byte."""
    rig.write(rig.home / "AGENTS.override.md", "")
    rig.write(rig.home / "AGENTS.md", "RULE<user>")
    wrong = []
    for number, tree in enumerate(TREES):
        top = tree.build(rig.env)
        rig.trust(str(top))
        rig.configure(tree.settings or (FALLBACK if tree.name.startswith("seed") and number % 2 else ""))
        rig.exec(str(top / tree.cwd), f"Look at {tree.name}.", say("Done."))
        parts = [part for item in rig.mock.requests[-1]["input"] for part in item.get("content") or []]
        (sent,) = [part["text"] for part in parts if "RULE<user>" in part.get("text", "")]
        sent = sent.split("<INSTRUCTIONS>")[1].split("</INSTRUCTIONS>")[0].replace("--- project-doc ---", "")
        predicted = predict(TOWPATH, rig.env, "codex", top / tree.cwd, [])["rendered"]
        if sent.split() != predicted.split():
            wrong.append(f"{tree.name}: sent {marks(sent)} …{sent[-40:]!r}, predicted {marks(predicted)} …{predicted[-40:]!r}")
    assert not wrong, "\n".join(wrong)


def hook(rig: Rig) -> None:
    """The real Codex gets each nested rule once for its patches, and again after a compaction or a resume."""

    def patch(path: str) -> str:
        return f"*** Begin Patch\n*** Add File: {path}\n+pass\n*** End Patch\n"

    def sent() -> list[str]:
        return marks(rig.mock.requests[-1]["input"])

    def unloaded(thread: str) -> list[str]:
        found = json.loads(rig.sh(f"{TOWPATH} instructions --json --session {thread}"))["session"]
        return [rule["path"].removeprefix(f"{top}/") for rule in found["unloaded"]]

    def script(path: str) -> dict[str, str]:
        return custom("exec", f"await tools.apply_patch({json.dumps(patch(path))})")

    rig.env["TOWPATH_HOME"] = f"{rig.env['HOME']}/towpath"
    top = rig.trust(str(Tree("hook", marked("AGENTS.md", "api/AGENTS.md", "web/AGENTS.md")).build(rig.env)))
    bare = rig.exec(top, "Work unaided", script("api/bare.py"), say("Done."))
    assert sent() == ["AGENTS.md"] and unloaded(bare) == ["api/AGENTS.md"], sent()

    rig.write(rig.home / "hooks.json", rig.sh(f"{TOWPATH} hook print codex 2>/dev/null"))
    trusting = "--dangerously-bypass-hook-trust"
    thread = rig.exec(top, "Use a script", script("api/one.py"), script("api/two.py"), say("Done."), args=(trusting,))
    assert sent() == ["AGENTS.md", "api/AGENTS.md"] and unloaded(thread) == [], sent()
    rig.exec(top, "Branch off", script("api/three.py"), say("Done."), args=(trusting, "fork", thread))
    assert sent() == ["AGENTS.md", "api/AGENTS.md"], sent()
    rig.write(f"{top}/api/AGENTS.md", "RULE<edited>")
    rig.exec(top, "Come back", say("Back."), args=(trusting, "resume", thread))
    assert sent()[-1] == "edited", sent()

    rig.open(top, "-m", "gpt-5.5", trusting)
    rig.turn("Use the shell", call("exec_command", cmd=f"cd web && apply_patch <<'END'\n{patch('new.py')}END"), say("Done."))
    assert sent() == ["AGENTS.md", "web/AGENTS.md"], sent()
    rig.type("/compact")
    time.sleep(4)
    rig.turn("Go on", say("Going on."))
    assert sorted(sent()) == ["AGENTS.md", "web/AGENTS.md"], sent()
