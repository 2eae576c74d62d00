"""The real Claude Code, set up by Towpath, asks why a line is there. Its work is left in OUT for Codex."""

import json
import shutil

from mock_api import bash, tool
from run import HOME, OUT, Rig

GOAL = "Keep the timeout under the gateway's limit of thirty seconds"
LINE = "TIMEOUT = GATEWAY_LIMIT_SECONDS - 5"
REASON = "Five seconds are left for the answer to travel back."
OWN_HOOK = {"hooks": [{"type": "command", "command": "touch ~/own-hook-ran"}]}


def towpath(rig: Rig, arguments: str) -> dict:
    return json.loads(rig.sh(f"towpath {arguments} --json"))


def tool_results(rig: Rig) -> list[str]:
    *_, request = (request for request in rig.mock.requests if request.get("tools"))
    contents = (message["content"] for message in request["messages"])
    blocks = (block for content in contents if isinstance(content, list) for block in content)
    return [json.dumps(block["content"]) for block in blocks if block["type"] == "tool_result"]


def play(rig: Rig) -> None:
    rig.env["TOWPATH_HOME"] = f"{HOME}/towpath"
    api, web = rig.repo("api"), rig.repo("web")
    file = f"{api}/src/app.py"
    edit = tool("Edit", file_path=file, old_string="TIMEOUT = 10", new_string=LINE)
    author = rig.headless(api, GOAL, tool("Read", file_path=file), edit, bash("git commit -am 'Fit in'"), REASON)
    rig.headless(api, "No, never touch the retries", "They stay as they are.", flags=("--resume", author))
    stranger = rig.headless(web, "Discuss the merger with Initech", "Discussed.")

    rig.settings["hooks"] = {"SessionStart": [OWN_HOOK]}
    rig.prepare(api)
    rig.sh("claude mcp add --scope user own -- /bin/true")
    settings = rig.config / "settings.json"
    before = json.loads(settings.read_text())
    assert [item["changed"] for item in towpath(rig, "setup --yes")["items"]] == [True, True]
    assert [item["changed"] for item in towpath(rig, "setup --yes")["items"]] == [False, False]
    rig.settings = json.loads(settings.read_text())

    rig.write(f"{api}/src/AGENTS.md", "Timeouts are whole numbers.\n")
    questions = [
        tool("mcp__towpath__who", target="src/app.py:1"),
        tool("mcp__towpath__read_session", id=author, from_turn=1),
        tool("mcp__towpath__read_session", id=stranger),
        tool("Read", file_path=file),
    ]
    asker = rig.headless(api, "Why is it so?", *questions, "Now I know.", flags=("--allowedTools", "mcp__towpath"))
    who, dialogue, refusal, _ = tool_results(rig)
    assert asker and author in who and GOAL in who, who
    assert GOAL in dialogue and REASON in dialogue, dialogue
    assert "Initech" not in refusal and "no session" in refusal, refusal
    assert "Timeouts are whole numbers." in json.dumps(rig.mock.requests[-1]), "the hook supplied nothing"
    assert (HOME / "own-hook-ran").exists()

    assert [item["state"] for item in towpath(rig, "setup --undo --yes")["items"]] == ["missing", "missing"]
    assert json.loads(settings.read_text()) == before
    assert list(json.loads((HOME / ".claude.json").read_text())["mcpServers"]) == ["own"]

    shutil.copytree(rig.config / "projects", OUT / "home/.claude/projects")
    shutil.copytree(api, OUT / "home/src/api")
    rig.write(OUT / "author", author)
