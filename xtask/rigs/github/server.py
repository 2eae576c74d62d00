"""A fake GitHub GraphQL endpoint on a Unix socket, for the real `gh`. Usage: server.py SCHEMA_JSON STATE_DIR"""

from __future__ import annotations

import json
import re
import signal
import socketserver
import sys
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from limits import POINTS_PER_HOUR
from objects import Json
from query import Api


@dataclass
class Response:
    status: int
    body: Json | str  # A text is sent as HTML.
    headers: dict[str, int] = field(default_factory=dict)


NOT_FOUND = Response(404, {"message": "Not Found"})
RATE_LIMIT_ERROR = {
    "type": "RATE_LIMIT",
    "code": "graphql_rate_limit",
    "message": "API rate limit already exceeded for user ID 1.",
}
# The faults with a fixed response. There are two more: `hang` and `partial`.
FAULTS = {
    "401": Response(401, {"message": "Bad credentials", "status": "401"}),
    "502": Response(502, "<html><body><h1>502 Bad Gateway</h1></body></html>"),
    "timeout": Response(
        502, {"data": None, "errors": [{"message": "Something went wrong while executing your query."}]}
    ),
    "secondary": Response(403, {"message": "You have exceeded a secondary rate limit."}, {"Retry-After": 60}),
    "rate_limit": Response(200, {"errors": [RATE_LIMIT_ERROR]}, {"X-Ratelimit-Remaining": 0}),
}


class Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, schema_file: Path, state: Path) -> None:
        self.state = state
        self.api = Api(schema_file, state / "world.json")
        socket = str(state / "sock")
        (state / "gh").mkdir(exist_ok=True)
        (state / "gh/config.yml").write_text(f'version: "1"\nhttp_unix_socket: {json.dumps(socket)}\n')
        super().__init__(socket, Handler)


class Handler(BaseHTTPRequestHandler):
    server: Server

    def do_GET(self) -> None:
        self.do_POST()

    def do_POST(self) -> None:
        body = self.read_body().decode()
        self.server.api.budget.renew_if_due()
        fault = self.fault_for(body)
        log: Json = {"time": time.time(), "path": self.path, "fault": fault}
        try:
            log["request"] = json.loads(body or "{}")
            response = self.respond(log["request"], fault, log)
        except Exception as error:  # A broken request, world or fault file: say so where the test will see it.
            response = Response(500, {"message": f"fake GitHub: {error!r}"})
        log["status"] = None if fault == "hang" else response.status
        log["errors"] = isinstance(response.body, dict) and response.body.get("errors")
        with (self.server.state / "requests.jsonl").open("a") as file:
            file.write(json.dumps(log) + "\n")
        if fault == "hang":
            self.rfile.read(1)  # Returns once the client gives up.
        else:
            self.send(response)

    def read_body(self) -> bytes:
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        # `gh api --input -` sends chunks.
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size)
            self.rfile.readline()
        self.rfile.readline()
        return body

    def fault_for(self, body: str) -> str:
        """The fault that this request meets, or "" for none."""
        if "Authorization" not in self.headers:
            return "401"
        switch = self.server.state / "fault"
        fault, _, pattern = (switch.read_text().strip() if switch.exists() else "").partition(" ")
        if fault and re.search(pattern, body):
            return fault
        return "" if self.server.api.budget.remaining else "rate_limit"

    def respond(self, request: Json, fault: str, log: Json) -> Response:
        if fault in FAULTS:
            return FAULTS[fault]
        if fault == "hang":
            return NOT_FOUND  # It is never sent.
        if fault not in ("", "partial"):
            raise ValueError(f"unknown fault {fault}")
        if self.path == "/graphql":
            return Response(200, self.server.api.answer(request, fault == "partial", log))
        if self.path == "/":  # `gh auth status` asks for it.
            return Response(200, {})
        return NOT_FOUND

    def send(self, response: Response) -> None:
        if isinstance(response.body, str):
            content_type, payload = "text/html", response.body.encode()
        else:
            content_type, payload = "application/json; charset=utf-8", json.dumps(response.body).encode()
        budget = self.server.api.budget
        headers = {
            "Content-Type": content_type,
            "Content-Length": len(payload),
            "X-Oauth-Scopes": "read:org, repo",
            "X-Ratelimit-Limit": POINTS_PER_HOUR,
            "X-Ratelimit-Reset": budget.resets_at,
            "X-Ratelimit-Remaining": budget.remaining,
            **response.headers,
        }
        self.send_response_only(response.status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)


def main() -> None:
    schema_file, state = Path(sys.argv[1]), Path(sys.argv[2]).resolve()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with Server(schema_file, state) as server:
        try:
            print("ready", flush=True)
            server.serve_forever()
        finally:
            (state / "sock").unlink()


if __name__ == "__main__":
    main()
