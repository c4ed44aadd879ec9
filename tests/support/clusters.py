"""Workers on loopback, each in a folder of its own."""

import contextlib
import json
import os
import socket
import subprocess
import sys
from pathlib import Path


@contextlib.contextmanager
def workers(*arguments_of_each):
    with contextlib.ExitStack() as held:
        ports = [
            held.enter_context(socket.create_server(("localhost", 0))) for _ in arguments_of_each
        ]
        cluster = {"worker": [f"localhost:{port.getsockname()[1]}" for port in ports]}
    started = []
    try:
        for index, arguments in enumerate(arguments_of_each):
            Path(str(index)).mkdir(exist_ok=True)
            config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
            started.append(
                subprocess.Popen(
                    [sys.executable, *map(str, arguments)],
                    cwd=str(index),
                    env=os.environ | {"TF_CONFIG": config},
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    text=True,
                )
            )
        yield started
    finally:
        for process in started:
            process.kill()
            process.wait()


def finish(processes):
    """Return each one's exit status, output and errors."""
    streams = [process.communicate(timeout=120) for process in processes]
    return [(process.returncode, *both) for process, both in zip(processes, streams, strict=True)]
