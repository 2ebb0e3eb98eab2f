"""A file server on loopback that misbehaves on request."""

import threading
import zlib
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Mirror(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.requests, self.ranges = {}, [], True
        # One for each request to come: a status, ("drop", bytes), or a function to call first.
        self.faults = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def offsets(self):
        return [_offset(headers) for headers in self.requests]


def _offset(headers):
    return int(headers.get("Range", "bytes=0-")[6:-1])


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        mirror = self.server
        mirror.requests.append(self.headers)
        fault = mirror.faults.pop(0) if mirror.faults else None
        if callable(fault):
            fault()
        content = mirror.files.get(self.path.partition("?")[0])
        if isinstance(fault, int) or content is None:
            return self._answer(fault or 404, {"Retry-After": 1} if fault == 429 else {})
        start = _offset(self.headers) if mirror.ranges else 0
        headers = {"ETag": f'"{zlib.crc32(content)}"', "Content-Length": len(content) - start}
        if start:
            headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
        end = start + fault[1] if isinstance(fault, tuple) else None
        return self._answer(206 if start else 200, headers, content[start:end])

    def _answer(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body)

    def log_message(self, *_):
        pass
