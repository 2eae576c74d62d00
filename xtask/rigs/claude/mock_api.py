"""A scripted stand-in for the Messages API, on loopback only.

A script maps a piece of prompt text to a list of assistant turns. The mock finds the newest user message that holds
a known prompt, and plays the turn that comes next.
"""

from __future__ import annotations

import json
import threading
import time
import uuid
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from helpers import Json

# The content blocks of one assistant message.
Turn = list[Json]
# A turn as a scenario may write it: a text, one block, or several.
Step = str | Json | Turn

USUAL_INPUT_TOKENS = 1200


def say(text: str) -> Json:
    return {"type": "text", "text": text}


def think(text: str) -> Json:
    return {"type": "thinking", "thinking": text, "signature": "c2lnbmF0dXJl"}


def tool(name: str, /, **arguments: object) -> Json:
    return {"type": "tool_use", "name": name, "input": arguments}


def bash(command: str, **arguments: object) -> Json:
    return tool("Bash", command=command, **arguments)


def pause(seconds: float) -> Json:
    """Stalls the stream at this point of a turn."""
    return {"type": "pause", "seconds": seconds}


def refuse() -> Json:
    """Answers this turn with an HTTP error."""
    return {"type": "refuse"}


def as_turn(step: Step) -> Turn:
    if isinstance(step, str):
        return [say(step)]
    return step if isinstance(step, list) else [step]


def text_of(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block.get("text", "") for block in content)


class Mock(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.script: dict[str, list[Turn]] = {}
        self.title: str | None = None  # With none, requests for a title are refused.
        self.summary = "The user asked for changes and they were made."
        self.input_tokens = USUAL_INPUT_TOKENS  # Raise it to provoke an automatic compaction.
        self.requests: list[Json] = []
        self.finished: set[str] = set()  # The prompts whose last turn has been played.
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_turn(self, request: Json) -> Turn | None:
        """The blocks to answer with, or None to refuse the request."""
        messages = request["messages"]
        from_user = [message for message in messages if message["role"] == "user"]
        if "create a detailed summary of" in text_of(from_user[-1]["content"]):
            self.input_tokens = USUAL_INPUT_TOKENS
            return [say(f"<summary>\n{self.summary}\n</summary>")]
        # Only a conversation comes with the full set of tools.
        if len(request.get("tools", [])) < 3:
            return self.side_answer(request)
        return self.scripted_turn(messages) or [say("Noted.")]

    def scripted_turn(self, messages: list[Json]) -> Turn | None:
        # The place in the script comes from the request, so that a retry gets the same turn.
        played = 0
        for message in reversed(messages):
            if message["role"] == "assistant":
                played += 1
                continue
            text = text_of(message["content"])
            known = [prompt for prompt in self.script if prompt in text]
            if known:
                prompt = max(known, key=text.rfind)
                turns = self.script[prompt]
                if played >= len(turns) - 1:
                    self.finished.add(prompt)
                return turns[played] if played < len(turns) else None
        return None

    def side_answer(self, request: Json) -> Turn | None:
        """Answers the client's own small requests: titles, topics and checks of commands."""
        system = text_of(request.get("system", ""))
        if "title" not in system.lower() and "Summarize this coding" not in system:
            return [say("none")]
        if self.title is None:
            return None
        if "isNewTopic" in system:
            return [say(json.dumps({"isNewTopic": True, "title": self.title}))]
        wants_json = "json" in (system + str(request.get("output_config"))).lower()
        return [say(json.dumps({"title": self.title}) if wants_json else self.title)]


class Handler(BaseHTTPRequestHandler):
    server: Mock

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "count_tokens" in self.path:
            self.reply(200, {"input_tokens": 100})
            return
        self.server.requests.append(request)
        turn = self.server.next_turn(request) if "messages" in request else None
        if turn is None or turn[0]["type"] == "refuse":
            self.reply(400, {"type": "error", "error": {"type": "invalid_request_error", "message": "not scripted"}})
        else:
            self.play(request, turn)

    def play(self, request: Json, turn: Turn) -> None:
        turn = [{**block, "id": new_id("toolu")} if block["type"] == "tool_use" else block for block in turn]
        stop_reason = "tool_use" if any(block["type"] == "tool_use" for block in turn) else "end_turn"
        message = {
            "id": new_id("msg"),
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": [],
            "stop_reason": None,
            "stop_sequence": None,
            "usage": {"input_tokens": self.server.input_tokens, "output_tokens": 1},
        }
        if request.get("stream"):
            with suppress(ConnectionError):  # Scenarios interrupt and kill clients.
                self.stream(message, turn, stop_reason)
        else:
            content = [block for block in turn if block["type"] != "pause"]
            self.reply(200, {**message, "content": content, "stop_reason": stop_reason})

    def stream(self, message: Json, turn: Turn, stop_reason: str) -> None:
        self.start(200, "text/event-stream")
        self.event("message_start", message=message)
        index = 0
        for block in turn:
            if block["type"] == "pause":
                time.sleep(block["seconds"])
                continue
            empty, delta = split_for_stream(block)
            self.event("content_block_start", index=index, content_block=empty)
            self.event("content_block_delta", index=index, delta=delta)
            self.event("content_block_stop", index=index)
            index += 1
        ending = {"stop_reason": stop_reason, "stop_sequence": None}
        self.event("message_delta", delta=ending, usage={"output_tokens": 40})
        self.event("message_stop")

    def start(self, status: int, content_type: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("request-id", new_id("req"))
        self.end_headers()

    def reply(self, status: int, body: Json) -> None:
        self.start(status, "application/json")
        self.wfile.write(json.dumps(body).encode())

    def event(self, kind: str, **fields: object) -> None:
        data = json.dumps({"type": kind, **fields})
        self.wfile.write(f"event: {kind}\ndata: {data}\n\n".encode())

    def log_message(self, format: str, *args: object) -> None:
        """Keeps requests out of the test's output."""


def split_for_stream(block: Json) -> tuple[Json, Json]:
    """The empty block that opens a stream, and the one delta that fills it."""
    if block["type"] == "text":
        return say(""), {"type": "text_delta", "text": block["text"]}
    if block["type"] == "thinking":
        return {**block, "thinking": ""}, {"type": "thinking_delta", "thinking": block["thinking"]}
    return {**block, "input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}


def new_id(prefix: str) -> str:
    return f"{prefix}_01{uuid.uuid4().hex[:22]}"
