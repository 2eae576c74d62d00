"""Times the dashboard on a pseudo-terminal, in the home that it is given. Usage: dashboard.py TOWPATH"""

from __future__ import annotations

import fcntl
import os
import select
import statistics
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

ROWS, COLUMNS, STARTS, IDLE_SECONDS = 40, 160, 15, 60
# Each frame ends by showing or hiding the cursor.
FRAME_END = b"\x1b[?25"


class Dashboard:
    def __init__(self, program: str) -> None:
        self.terminal, child = os.openpty()
        fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("HHHH", ROWS, COLUMNS, 0, 0))
        started = time.perf_counter()
        self.process = subprocess.Popen(
            [program], stdin=child, stdout=child, stderr=child, env={**os.environ, "TERM": "xterm"}, start_new_session=True
        )
        os.close(child)
        self.read_until(b"resumable")
        self.first_frame = time.perf_counter() - started

    def read_until(self, wanted: bytes) -> None:
        seen = b""
        while wanted not in seen:
            assert select.select([self.terminal], [], [], 30)[0], seen
            seen += os.read(self.terminal, 1 << 20)

    def rest(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            if select.select([self.terminal], [], [], left)[0]:
                os.read(self.terminal, 1 << 20)

    def press(self, key: bytes) -> float:
        """Keys come at a fast typist's pace, so the work behind the last may still be running."""
        self.rest(0.08)
        started = time.perf_counter()
        os.write(self.terminal, key)
        self.read_until(FRAME_END)
        return time.perf_counter() - started

    def processor_seconds(self) -> float:
        """Its own and its ended children's."""
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")

    def idle_share(self) -> float:
        self.rest(5)
        before = self.processor_seconds()
        self.rest(IDLE_SECONDS)
        return (self.processor_seconds() - before) / IDLE_SECONDS

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()
        os.close(self.terminal)


def report(work: str, seconds: list[float]) -> None:
    print(f"| {work} | {len(seconds)} | {statistics.median(seconds) * 1e3:.1f} ms | {max(seconds) * 1e3:.1f} ms |")


def main(program: str) -> None:
    for arguments in [["search", "hook"]] + [["sessions"]] * 60:
        subprocess.run([program, *arguments], check=True, capture_output=True)
    os.sync()
    first_frames = []
    for _ in range(STARTS):
        dashboard = Dashboard(program)
        first_frames.append(dashboard.first_frame)
        dashboard.close()
    print("| Work | Runs | Median | Slowest |\n|---|---|---|---|")
    report("First frame with sessions", first_frames)

    dashboard = Dashboard(program)
    try:
        dashboard.rest(2)
        report("Moving the cursor", [dashboard.press(b"\x1b[B") for _ in range(100)])
        keys = b"fix the test hook\x17\x17\x17\x17" * 5
        report("Typing a search", [dashboard.press(bytes([key])) for key in keys])
        for view in ("Sessions", "Branches"):
            print(f"Idle on {view}: {dashboard.idle_share():.2%} of one core")
            dashboard.press(b"\t")
    finally:
        dashboard.close()


if __name__ == "__main__":
    main(sys.argv[1])
