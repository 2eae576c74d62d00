"""OpenCode, Gemini CLI, Pi and Copilot CLI, opened through Towpath."""

import json
import shutil
from pathlib import Path

from mock import Call
from run import HOME, Rig, wait_for

# What lets a client run its tools unasked, where its settings do not.
UNASKED = {"gemini": ["--", "--yolo"]}
# What each client calls that tool of Towpath's MCP server.
READ_SESSION = {
    "opencode": "towpath_read_session",
    "gemini": "mcp_towpath_read_session",
    "copilot": "towpath-read_session",
}


def towpath(rig: Rig, *arguments: str, cwd: str | Path = HOME) -> dict:
    done = rig.run(["sh", "-c", 'towpath "$@" --json 2>/dev/null', "sh", *arguments], cwd)
    return json.loads(done.stdout)


def row(rig: Rig, session: str) -> dict:
    return towpath(rig, "show", session)["session"]


def delete(rig: Rig, session: str) -> None:
    if rig.client.name == "opencode":
        rig.run(["opencode", "session", "delete", session])
    else:
        transcript = Path(row(rig, session)["transcripts"][0])
        shutil.rmtree(transcript.parents[1 if rig.client.name == "gemini" else 0])
    assert row(rig, session)["kept"] == "only_copy"


def resume(rig: Rig) -> None:
    """From another folder, the client goes on with a session, even one of which only a kept copy is left."""
    api, web = rig.repo("api"), rig.repo("web")
    rig.once(api, "Remember the word heron", "Remembered.")
    session = rig.new_id()
    for question in ("Which word was it?", "Say it once more"):
        rig.open(web, "resume", session, program="towpath")
        assert row(rig, session)["state"] == ("unknown" if rig.client.name == "pi" else "running")
        rig.ask(question, f"A bird, number {len(question)}.")
        rig.close()
        requests = map(str, rig.mock.requests)
        assert any("heron" in request and question in request for request in requests), "no history was sent"
        assert rig.client.ids() == {session}, "a new session was started"
        found = row(rig, session)
        assert (found["state"], found["last_prompt"], found["resume_cwd"]) == ("resumable", question, api), found
        towpath(rig, "keep", session)
        delete(rig, session)
    if rig.client.name == "opencode":
        moved = shutil.move(api, api + "-moved")
        rig.open(web, "resume", session, "--cwd", moved, program="towpath")
        rig.ask("Where are we?", "Somewhere new.")
        rig.close()
        assert row(rig, session)["launch_cwd"] == moved


def fork(rig: Rig) -> None:
    """A fork has its parent's history, and counts only its own prompts."""
    api = rig.repo("api")
    rig.once(api, "Remember the word heron", "Remembered.")
    parent = rig.new_id()
    rig.open(str(HOME), "resume", parent, "--fork", program="towpath")
    rig.ask("Which word was it?", "It was that bird.")
    rig.close()
    assert any("heron" in request and "Which word" in request for request in map(str, rig.mock.requests))
    found = row(rig, rig.new_id())
    assert (found["forked_from"], found["first_prompt"]) == (parent, "Which word was it?"), found
    assert row(rig, parent)["last_prompt"] == "Remember the word heron"


def work(rig: Rig) -> None:
    """A started agent guards its worktree, is offered after a crash, and is named for the lines that it wrote."""
    client, api = rig.client, rig.repo("api")
    prompt = "Add a 'health' check"
    code = "def health() -> dict[str, bool]:\n    return {'is_healthy': True}\n"
    rig.mock.script(prompt, client.write("health.py", code), "The check is there.")
    start = ["start", "health", prompt, "--harness", client.name]
    rig.open(api, *start, *UNASKED.get(client.name, []), program="towpath")
    rig.see("The check is there.")
    session = rig.new_id()
    wait_for("the turn to end", lambda: row(rig, session)["last_turn"] == "finished")
    assert row(rig, session)["first_prompt"] == prompt
    assert rig.run(["towpath", "remove", "health", "--force", "--yes"], api).returncode == 1
    if client.name != "copilot":
        refusal = rig.run(["towpath", "merge", "health"], api)
        assert refusal.returncode == 1 and "--assume-stopped" in refusal.stdout, refusal.stdout

    rig.crash()
    wait_for("the client to end", lambda: row(rig, session)["state"] == "resumable")
    assert session in json.dumps(towpath(rig, "restore", "--print"))
    landed = rig.run(["towpath", "merge", "health"], api)
    assert landed.returncode == 0, landed.stdout
    writer = towpath(rig, "who", "health.py:2", cwd=api)["sessions"][0]
    assert (writer["id"], writer["involvement"]) == (session, "wrote"), writer


def setup(rig: Rig) -> None:
    """The client's own command adds the server, a model can call it, and the client works without it again."""
    api = rig.repo("api")
    rig.once(api, "Remember the word heron", "Remembered.")
    author = rig.new_id()
    for changed in (True, False):
        (item,) = towpath(rig, "setup", "--yes")["items"]
        assert (item["state"], item["changed"]) == ("present", changed), item
    if rig.client.name == "pi":
        read = Call("codemode", {"code": f"return await tools.mcp__towpath__read_session({{id: '{author}'}})"})
    else:
        read = Call(READ_SESSION[rig.client.name], {"id": author})
    rig.once(api, "What was said before?", read, "Something about a bird.")
    assert any("heron" in request and "said before" in request for request in map(str, rig.mock.requests))
    (item,) = towpath(rig, "setup", "--undo", "--yes")["items"]
    assert item["state"] == "missing", item
    rig.once(api, "Are you still there?", "I am.")
    assert "towpath" not in str(rig.mock.requests[-1])
