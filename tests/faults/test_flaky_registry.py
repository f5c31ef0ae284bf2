"""A Schema Registry that is down at first, and then fails in a different way at each request."""

import itertools
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

from avro_case import Case, record

FAULTS = ("hang up", "cut short", "500", "slow", "502 with a page")


class FlakyRegistry(Case):
    def test_no_failure_makes_a_dead_letter_or_stops_the_stream(self) -> None:
        sound = self.registry
        turns = itertools.cycle(turn for fault in FAULTS for turn in (fault, "fine"))
        met = set()

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                met.add(turn := next(turns))
                status, document = sound.reply(self.path, None)
                body = json.dumps(document).encode()
                if turn == "hang up":
                    return
                if turn == "slow":
                    time.sleep(0.3)
                if turn[0].isdigit():
                    status, body = int(turn[:3]), b"<html>try later</html>"
                self.wfile.write(
                    b"HTTP/1.1 %d X\r\nContent-Length: %d\r\n\r\n" % (status, len(body))
                )
                self.wfile.write(body[: len(body) // 2] if turn == "cut short" else body)

        keys = range(1, 9)
        for key in keys:
            self.send(self.framed(record(f"Row{key}", id="int"), {"id": key}))
        server = self.enterContext(HTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False))
        server.server_bind()
        replay = self.start_replay(f"--schema-registry=http://127.0.0.1:{server.server_port}")
        self.assertIn("out of reach", replay.stderr.readline())
        server.server_activate()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(server.shutdown)
        self.finish(replay)
        self.assertEqual(met, {*FAULTS, "fine"})
        self.expect_ids(*keys)
