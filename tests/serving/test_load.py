"""What `tfw2v serve` does when clients ask for too much, stall or leave."""

import contextlib
import json
import resource
import socket
import subprocess
import sys

import psutil
import pytest

import tfw2v
from tests.support.peers import twins
from tests.support.servers import free_port, request, wait_until

MODEL = "/v1/models/word2vec"
# Each search logs its size and waits for a file, so the tests set the order and time nothing.
SERVER = """
import os, sys, time
import tfw2v.export.runtime as runtime
from tfw2v.cli.main import main
from tfw2v.serving import connections

connections.STALL_SECONDS, connections._SECONDS_TO_ANSWER = 2, 0
run = runtime.LoadedVersion.run

def slowly(self, signature, inputs):
    if signature == "similar" and len(inputs["words"]) > 8:
        with open("searched", "a") as log:
            print(len(inputs["words"]), file=log)
        while not os.path.exists("go"):
            time.sleep(0.01)
    return run(self, signature, inputs)

runtime.LoadedVersion.run = slowly
main(sys.argv[1:])
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("load"), free_port()
    vectors, _ = twins([f"w{number}" for number in range(50)])
    tfw2v.export_savedmodel(vectors, folder / "base")
    command = sys.executable, "-c", SERVER, "serve", "base", "--port", str(port)
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, stderr=log) as process,
    ):
        try:
            wait_until(lambda: process.poll() is not None or request(port, MODEL)[0] == 200)
            yield port, folder, process
        finally:
            process.kill()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def post(port, body, length=None):
    link = socket.create_connection(("127.0.0.1", port), timeout=30)
    head = (
        f"POST {MODEL}:predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length or len(body)}"
    )
    link.sendall(f"{head}\r\n\r\n{body}".encode())
    return link


def test_small_requests_pass_large_ones_and_abandoned_work_stops(server):
    port, folder, _ = server
    large = {"signature_name": "similar", "instances": [f"w{n % 50}" for n in range(10_000)]}
    links = [post(port, json.dumps(large)) for _ in range(2 * psutil.cpu_count() + 1)]
    wait_until((folder / "searched").exists)
    assert request(port, MODEL + ":predict", {"instances": ["w1"]})[0] == 200
    for link in links:
        link.close()
    assert request(port, MODEL)[0] == 200  # so the server has seen them go
    (folder / "go").touch()
    rows = request(port, MODEL + ":predict", large)[1]["predictions"]
    assert [row["neighbors"] for row in rows] == [row["neighbors"] for row in rows[:50]] * 200
    assert sum(map(int, (folder / "searched").read_text().split())) <= 10_000 + 64 * len(links)


def test_stalled_clients_are_dropped(server):
    with (
        post(server[0], "{", length=99) as body,
        socket.create_connection(("127.0.0.1", server[0]), 30) as head,
    ):
        head.sendall(b"POST /v1")
        assert body.recv(999).startswith(b"HTTP/1.1 408")
        with contextlib.suppress(ConnectionResetError):
            assert head.recv(999) == b""


@pytest.mark.skipif(sys.platform != "linux", reason="it sets another process's limit")
def test_running_out_of_sockets_is_one_line(server):
    port, folder, process = server
    most = psutil.Process(process.pid).num_fds() + 3
    usual = resource.prlimit(process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(process.pid, resource.RLIMIT_NOFILE, (most, usual[1]))
    with contextlib.ExitStack() as links:
        for _ in range(6):
            links.enter_context(socket.create_connection(("127.0.0.1", port)))
        wait_until(lambda: "Out of sockets" in (folder / "log").read_text())
    resource.prlimit(process.pid, resource.RLIMIT_NOFILE, usual)
    assert request(port, MODEL)[0] == 200
    log = (folder / "log").read_text()
    assert (log.count("Out of sockets"), log.count("Traceback")) == (1, 0)


def test_sigterm_breaks_off_long_work(server):
    """It ends the server, so it comes last."""
    port, folder, process = server
    for name in "go", "searched":
        (folder / name).unlink(missing_ok=True)
    with post(port, json.dumps({"signature_name": "similar", "inputs": ["w1"] * 10_000})) as link:
        wait_until((folder / "searched").exists)
        process.terminate()
        wait_until(lambda: not listens(port))
        (folder / "go").touch()
        assert link.recv(999).startswith(b"HTTP/1.1 503")
    assert process.wait(30) == 143
    assert "Traceback" not in (folder / "log").read_text()
