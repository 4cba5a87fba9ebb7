"""Counts the requests of a view's first refresh, and of one after 1% of new masters.

    python benchmarks/views.py [--masters 10000]

A list of masters, and a card for each, are served on loopback.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PLAN = """<WEBVIEW incremental="yes" name="bench">
  <PRIMARY identifiers="id" name="list"><FETCH agent="list"/></PRIMARY>
  <DEPENDENT master="list" name="card">
    <REFRESH policy="triggering"/><FETCH agent="card" usejoinattributes="yes"/>
    <JOIN><ATTRIBUTE dependent="id" master="id"/></JOIN>
  </DEPENDENT>
</WEBVIEW>"""


class Server(ThreadingHTTPServer):
    masters = 0
    requests = 0


class Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        self.server.requests += 1
        if self.path == "/list":
            films = (f"<film><id>{n}</id></film>" for n in range(self.server.masters))
            body = f"<films>{''.join(films)}</films>"
        else:
            key = self.path.rpartition("/")[2]
            body = f"<card><id>{key}</id><title>Film {key}</title></card>"
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_: object) -> None:
        pass


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--masters", type=int, default=10_000)
    masters = parser.parse_args().masters
    server = Server(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as work:
        environment = os.environ | {"GATHERER_DATA": work, "GATHERER_DATABASE_URL": ""}

        def gatherer(*words: str) -> str:
            command = [sys.executable, "-m", "gatherer", *words]
            return subprocess.check_output(command, env=environment, text=True)

        for name, path in (("list", "list"), ("card", "card/{id}")):
            gatherer("site", "add", name, f"http://127.0.0.1:{server.server_port}/{path}")
        (plan := Path(work, "plan.xml")).write_text(PLAN)
        gatherer("view", "create", str(plan))
        costs = []
        for count in (masters, masters + masters // 100):
            server.masters, server.requests, start = count, 0, time.perf_counter()
            gatherer("view", "refresh", "bench")
            costs.append((server.requests, time.perf_counter() - start))
            rows = list(map(json.loads, gatherer("view", "export", "bench").splitlines()))
            if [row["title"] for row in rows] != [f"Film {n}" for n in range(count)]:
                sys.exit("failed: the view is wrong")
            print(f"{count:,} masters: {costs[-1][0]:,} requests, {costs[-1][1]:.1f} s", flush=True)
    requests, seconds = (second / first for first, second in zip(*costs, strict=True))
    print(f"the refresh: {requests:.2%} of the first run's requests, {seconds:.1%} of its time")


if __name__ == "__main__":
    main()
