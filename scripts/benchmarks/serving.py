"""A bounded load test of `tfw2v serve` on loopback, beside gensim in process.

Clients share the machine's cores with the server. Every reply is checked afterwards.
"""

import argparse
import asyncio
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from gensim.models import KeyedVectors

import tfw2v

Exchange = tuple[list[str], bytes, float]


async def client(
    port: int, signature: str, batches: Any, busy: Callable[[], bool]
) -> list[Exchange]:
    """Ask on one connection while `busy`; return each request's words, reply and seconds."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    exchanges = []
    while busy():
        words, began = next(batches), time.perf_counter()
        body = orjson.dumps({"signature_name": signature, "inputs": words})
        head = "POST /v1/models/word2vec:predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: "
        writer.write(f"{head}{len(body)}\r\n\r\n".encode() + body)
        size = re.search(rb"content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))[1]
        exchanges.append((words, await reader.readexactly(int(size)), time.perf_counter() - began))
    writer.close()
    return exchanges


class Served:
    """A server for some vectors, whose version 2 doubles them."""

    def __init__(self, vectors: tfw2v.WordVectors, folder: Path) -> None:
        self.vectors, self.base = vectors, tfw2v.export_savedmodel(vectors, folder / "base").parent
        command = [sys.executable, "-m", "tfw2v", "serve", self.base, "--port", "0"]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        address = next(line for line in self.process.stderr if line.startswith("Serving"))
        self.port = int(re.search(r":(\d+)/", address)[1])

    def load(self, signature: str, clients: int, size: int, note: str = "") -> float:
        """Print a row of the table, and return the words answered in a second."""
        random, words = np.random.default_rng(0), np.array(self.vectors.index_to_key, object)
        batches = iter(lambda: random.choice(words[:2000], size).tolist(), None)
        end = time.perf_counter() + given.seconds

        async def everyone() -> list[list[Exchange]]:
            ask = self.port, signature, batches, lambda: time.perf_counter() < end
            return await asyncio.gather(*(client(*ask) for _ in range(clients)))

        exchanges = [exchange for some in asyncio.run(everyone()) for exchange in some]
        versions = [self.version_of(asked, reply) for asked, reply, _ in exchanges]
        median, p99 = np.percentile([seconds for *_, seconds in exchanges], [50, 99]) * 1000
        rate = len(exchanges) / given.seconds
        print(
            f"| `{signature}`{note} | {len(self.vectors):,} | {clients} × {size} | {rate:,.0f} "
            f"| {median:.1f} | {p99:.1f} | {versions.count(0)} | {sorted(set(versions))} |"
        )
        return rate * size

    def version_of(self, words: list[str], reply: bytes) -> int:
        """Return the version that a reply fits, or 0 if it failed or is wrong."""
        outputs = orjson.loads(reply).get("outputs", {})
        if "scores" in outputs:
            wanted = [[score for _, score in row] for row in self.vectors.neighbors(words)]
            return int(np.allclose(outputs["scores"], wanted, atol=1e-5))
        got = np.float32(outputs.get("vectors"))
        return sum(n for n in (1, 2) if np.array_equal(got, n * self.vectors[words]))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model")
parser.add_argument("--large", type=int, default=1_000_000, help="words in a second, random table")
parser.add_argument("--seconds", type=float, default=8)
given = parser.parse_args()

ours = tfw2v.load_vectors(given.model)
theirs = KeyedVectors(ours.vector_size)
theirs.add_vectors(ours.index_to_key, ours.vectors)
theirs.fill_norms()
began = time.perf_counter()
for word in ours.index_to_key[:2000]:
    theirs.most_similar(word)
peer = min(len(ours), 2000) / (time.perf_counter() - began)

print("| | words | clients × rows | requests/s | median ms | p99 ms | wrong | versions |")
print("|---" * 8 + "|")
table = np.random.default_rng(0).standard_normal((given.large, ours.vector_size), np.float32)
for vectors in ours, tfw2v.WordVectors([f"word{n}" for n in range(given.large)], table):
    with tempfile.TemporaryDirectory() as scratch:
        served = Served(vectors, Path(scratch))
        try:
            served.load("serving_default", 1, 1)
            if vectors is ours:
                speeds = [served.load("similar", clients, 64) for clients in (1, 32)]
                served.load("serving_default", 32, 1)
                doubled = tfw2v.WordVectors(ours.vocabulary, 2 * ours.vectors)
                tfw2v.export_savedmodel(doubled, Path(scratch, "next")).rename(served.base / "2")
                served.load("serving_default", 32, 1, ", across a swap")
        finally:
            served.process.terminate()
print(
    f"\ngensim: {peer:,.0f} words/s; `similar`: {np.round(np.divide(speeds, peer), 1)} times that"
)
