"""Servers on loopback, and requests to them."""

import contextlib
import http.client
import json
import socket
import subprocess
import time


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def request(port, path, body=None, **headers):
    """Return the status and the parsed reply of a GET, or with a body of a POST."""
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as link:
        data = json.dumps(body) if isinstance(body, dict) else body
        link.request("GET" if body is None else "POST", path, data, headers)
        reply = link.getresponse()
        return reply.status, json.loads(reply.read())


def wait_until(condition):
    deadline = time.monotonic() + 90
    while True:
        with contextlib.suppress(OSError):
            if condition():
                return
        assert time.monotonic() < deadline
        time.sleep(0.1)


@contextlib.contextmanager
def running(command, port, path):
    """Run a server for the length of the block, from when it answers at `path`."""
    with subprocess.Popen(list(map(str, command))) as process:
        try:
            wait_until(lambda: process.poll() is not None or request(port, path)[0] == 200)
            assert process.poll() is None
            yield process
        finally:
            process.terminate()
