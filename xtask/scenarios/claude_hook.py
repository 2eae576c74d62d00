"""The real Claude Code, with the settings that `hook print` gives, has each nested rule once."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from mock_api import bash, pause, tool

sys.path.append(str(Path(__file__).parent))
from trees import Tree, marked, marks

if TYPE_CHECKING:
    from run import Rig

COMMIT = "git add -A && git commit -qm Rules"
# The client writes its transcript a moment late, and only the mock answers faster than that.
THINKING = pause(2)


def play(rig: Rig) -> None:
    def sent() -> list[str]:
        return marks([request for request in rig.mock.requests if request.get("tools")][-1]["messages"])

    def unloaded(session: str) -> list[str]:
        found = json.loads(rig.sh(f"towpath instructions --json --session {session}"))["session"]
        assert found["launch_is_recorded"], found
        return [str(Path(rule["path"]).relative_to(top)) for rule in found["unloaded"]]

    rig.env["TOWPATH_HOME"] = f"{rig.env['HOME']}/towpath"
    rules = marked("CLAUDE.md", "api/AGENTS.md", "web/AGENTS.md")
    top = Tree("hidden", rules, read=["api/code.py", "web/code.py"]).build(rig.env)
    rig.sh(COMMIT, top)
    read_api = tool("Read", file_path=f"{top}/api/code.py")
    bare = rig.headless(str(top), "Work unaided", tool("Write", file_path=f"{top}/api/bare.py", content=""), "Done.")
    assert sent() == ["CLAUDE.md"] and unloaded(bare) == ["api/AGENTS.md"], sent()

    rig.settings.update(json.loads(rig.sh("towpath hook print")))
    terminal = rig.open(str(top))
    write = tool("Write", file_path=f"{top}/api/new.py", content="")
    terminal.ask("Work on the API", bash("cd api"), [read_api, write], read_api, "Done.")
    session = rig.new_id(bare)
    assert sent() == ["CLAUDE.md", "api/AGENTS.md"] and unloaded(session) == [], sent()

    rig.write(top / "api/AGENTS.md", "RULE<edited>")
    terminal.send("/compact", 5)
    terminal.ask("Go on", "Going on.")
    assert sorted(sent()) == ["CLAUDE.md", "edited"], sent()

    rig.headless(str(top), "Branch off", [THINKING, read_api], "Done.", flags=("--resume", session, "--fork-session"))
    assert sent().count("edited") == 1, sent()
    rig.write(top / "api/AGENTS.md", "RULE<edited again>")
    terminal.send("/clear", 3)
    terminal.ask("Begin anew", "Begun.")
    assert sent() == ["CLAUDE.md"], sent()
    rig.headless(str(top), "Come back", "Back.", flags=("--resume", session))
    assert sent()[-1] == "edited again", sent()

    worktree = top / ".claude/worktrees/side"
    terminal.ask("Go aside", tool("EnterWorktree", name="side"), tool("Read", file_path=f"{worktree}/api/code.py"), "Done.")
    assert "api/AGENTS.md" in sent() and "edited again" not in sent(), sent()

    (worktree / "web/AGENTS.md").unlink()
    (worktree / "web/AGENTS.md").mkdir()
    terminal.ask("Meet a fault", tool("Read", file_path=f"{worktree}/web/code.py"), "Went on.")
    terminal.see("towpath: nested instructions were not supplied")
    terminal.quit()

    # With no CLAUDE.md the client loads them itself, but only on a read, and forgets them in a compaction.
    folders = ["api", "web", "old", *(f"filler{number}" for number in range(6))]
    rules = marked("AGENTS.md", "api/AGENTS.md", "web/AGENTS.md", "old/AGENTS.md")
    top = Tree("plain", rules, read=[f"{folder}/code.py" for folder in folders]).build(rig.env)
    reads = [tool("Read", file_path=f"{top}/{folder}/code.py") for folder in [*folders[2:], "api"]]
    terminal = rig.open(str(top))
    terminal.ask("Work widely", *reads, tool("Write", file_path=f"{top}/web/new.py", content=""), "Done.")
    assert sorted(sent()) == sorted(rules), sent()
    terminal.send("/compact", 5)
    terminal.ask("Carry on", [THINKING, tool("Read", file_path=f"{top}/old/code.py")], "Done.")
    assert sorted(sent()) == sorted(rules), sent()
