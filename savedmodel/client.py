"""A REST client for TF Serving and `tfw2v serve`. It needs only Python.

python client.py WORD... [--url http://localhost:8501/v1/models/word2vec]
"""

import argparse
import json
import sys
import urllib.error
import urllib.request
from typing import Any

URL = "http://localhost:8501/v1/models/word2vec"


def predict(signature: str, rows: list[Any], url: str = URL) -> list[dict[str, Any]]:
    """Return a signature's outputs for each row. A refusal raises `ValueError` with the reason.

    Example:
        predict("similar", ["king"])[0]["neighbors"]
        predict("analogy", [{"a": "man", "b": "king", "c": "woman"}])
    """
    body = json.dumps({"signature_name": signature, "instances": rows}).encode()
    request = urllib.request.Request(f"{url}:predict", body, {"Content-Type": "application/json"})
    try:
        with urllib.request.urlopen(request, timeout=30) as reply:
            return json.load(reply)["predictions"]
    except urllib.error.HTTPError as error:
        raise ValueError(f"{error.code}: {error.read().decode()}") from error


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Print each word's neighbors as a line of JSON.")
    parser.add_argument("words", nargs="+")
    parser.add_argument("--url", default=URL)
    given = parser.parse_args()
    try:
        for row in predict("similar", given.words, given.url):
            print(json.dumps(row, ensure_ascii=False))
    except (ValueError, OSError) as error:
        sys.exit(f"{given.url}: {error}")
