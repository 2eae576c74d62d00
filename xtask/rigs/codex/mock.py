"""A scripted stand-in for the Responses streaming API, on loopback only."""

from __future__ import annotations

import itertools
import json
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from helpers import Json

# One output item of a response.
Item = Json
# One response: an item, several parallel items, or a function of the request that returns either.
Step = Item | list[Item] | Callable[[Json], Item | list[Item]]

USAGE = {"input_tokens": 1200, "output_tokens": 40, "total_tokens": 1240}


def say(text: str) -> Item:
    """A final assistant message."""
    content = [{"type": "output_text", "text": text}]
    return {"type": "message", "role": "assistant", "phase": "final_answer", "content": content}


def call(name: str, namespace: str | None = None, **arguments: object) -> Item:
    """A tool call with JSON arguments."""
    item = {"type": "function_call", "name": name, "arguments": json.dumps(arguments, ensure_ascii=False)}
    return {**item, "namespace": namespace} if namespace else item


def custom(name: str, text: str) -> Item:
    """A free-form tool call, such as `apply_patch` or a code-mode `exec` cell."""
    return {"type": "custom_tool_call", "name": name, "input": text}


def asks_for_title(request: Json) -> bool:
    output_format = (request.get("text") or {}).get("format") or {}
    schema = output_format.get("schema") or {}
    return "title" in schema.get("properties", {})


class Mock(ThreadingHTTPServer):
    """Answers each request with the next step scripted for its newest known prompt."""

    daemon_threads = True

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.scripts: dict[str, deque[Step]] = {}
        self.requests: list[Json] = []
        self.auto_title: str | None = None
        self.serial = itertools.count(1)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def script(self, prompt: str, *steps: Step) -> None:
        """Sets the model's answers to any message that holds `prompt`."""
        self.scripts[prompt] = deque(steps)

    def answer(self, request: Json) -> list[Item]:
        self.requests.append(request)
        if asks_for_title(request):
            return [say(json.dumps({"title": self.auto_title}) if self.auto_title else "")]
        steps = self.steps_for(request)
        if steps is None:
            return [say("Noted.")]
        if not steps:  # A compaction asks again about a finished prompt.
            return [say("Summary: the work so far is finished.")]
        step = steps.popleft()
        result = step(request) if callable(step) else step
        return result if isinstance(result, list) else [result]

    def steps_for(self, request: Json) -> deque[Step] | None:
        for item in reversed(request.get("input", [])):
            if item.get("role") != "user" and item.get("type") != "agent_message":
                continue
            # Items keep their text in several shapes, so both sides are compared as JSON.
            text = json.dumps(item, ensure_ascii=False)
            for prompt, steps in self.scripts.items():
                if json.dumps(prompt, ensure_ascii=False)[1:-1] in text:
                    return steps
        return None

    def events(self, items: list[Item]) -> list[Json]:
        """The stream that delivers one response."""
        response = {"id": f"resp_{next(self.serial):04}"}
        events: list[Json] = [{"type": "response.created", "response": response}]
        for item in items:
            number = next(self.serial)
            ids = {"id": f"msg_{number:04}"} if item["type"] == "message" else {"call_id": f"call_{number:04}"}
            events.append({"type": "response.output_item.done", "item": {**ids, **item}})
        events.append({"type": "response.completed", "response": {**response, "usage": USAGE}})
        return events


class Handler(BaseHTTPRequestHandler):
    server: Mock

    def do_GET(self) -> None:
        self.send_error(404)

    def do_POST(self) -> None:
        if not self.path.endswith("/responses"):
            self.send_error(404)
            return
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        events = self.server.events(self.server.answer(request))
        with suppress(ConnectionError):  # Scenarios interrupt and kill clients.
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in events:
                self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, format: str, *args: object) -> None:
        """Keeps requests out of the test's output."""
