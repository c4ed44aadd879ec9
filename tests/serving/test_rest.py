"""One suite for `tfw2v serve` and for `tensorflow_model_server`, then what only ours promises."""

import base64
import json
import re
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from google.protobuf.json_format import ParseDict
from tensorflow_serving.apis.get_model_status_pb2 import GetModelStatusResponse

import tfw2v
from tests.support.peers import twins
from tests.support.processes import run_python
from tests.support.servers import free_port, request, running, wait_until

DEPLOY = Path(__file__).parents[2] / "savedmodel"
MODEL = "/v1/models/word2vec"
PREDICT = MODEL + ":predict"
WORDS = ["king", "queen", "man", "woman", "国王", '"\\', *(f"w{number}" for number in range(20))]
VECTORS, GENSIM = twins(WORDS)
SERVE = sys.executable, "-m", "tfw2v", "serve"


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    folder = tmp_path_factory.mktemp("base")
    VECTORS.save_word2vec_format(folder / "v.bin")
    vectors = tfw2v.load_vectors(folder / "v.bin", tokenizer="words")  # so that the rules run too
    return tfw2v.export_savedmodel(vectors, folder / "versions").parent


@pytest.fixture(scope="module")
def ours(base):
    port = free_port()
    with running([*SERVE, base, "--port", port, "--allow-host", "proxy.test"], port, MODEL):
        yield port


@pytest.fixture(scope="module")
def stock(base, pytestconfig):
    if not pytestconfig.getoption("docker"):
        pytest.skip("--docker runs this against the stock image")
    port = free_port()
    settings = f"BASE={base}", f"REST_PORT={port}", f"GRPC_PORT={free_port()}"
    compose = (
        "env",
        *settings,
        "docker",
        "compose",
        "-p",
        "tfw2v-test",
        "-f",
        DEPLOY / "compose.yaml",
        "-f",
        DEPLOY / "batching.yaml",
    )
    subprocess.run([*compose, "pull"], check=True)
    try:
        with running([*compose, "up"], port, MODEL + "/metadata"):
            yield port
    finally:
        subprocess.run([*compose, "down"], check=True)


@pytest.fixture(params=["ours", "stock"])
def port(request):
    return request.getfixturevalue(request.param)


def test_lookup_in_every_form(port):
    words = ["国王", {"b64": base64.b64encode(b'"\\').decode()}, "unknown"]
    wanted = [*VECTORS[["国王", '"\\']], np.zeros(VECTORS.vector_size)]
    for rows in words, [{"words": word} for word in words]:
        replies = request(port, PREDICT, {"instances": rows})[1]["predictions"]
        assert [reply["found"] for reply in replies] == [True, True, False]
        np.testing.assert_array_equal(np.float32([reply["vectors"] for reply in replies]), wanted)
    for columns in words, {"words": words, "ignored": 1}:
        _, reply = request(port, "/V1/models/word2vec/versions/1:predict", {"inputs": columns})
        np.testing.assert_array_equal(np.float32(reply["outputs"]["vectors"]), wanted)


@pytest.mark.parametrize(
    ("signature", "row", "output", "wanted"),
    [
        ("similar", {"words": "Ｋing"}, "neighbors", GENSIM.most_similar("king")),
        ("similar_by_vector", {"vectors": VECTORS["man"].tolist()}, "neighbors",
         GENSIM.similar_by_vector(GENSIM["man"])),
        ("analogy", {"a": "man", "b": "king", "c": "woman"}, "neighbors",
         GENSIM.most_similar(["king", "woman"], ["man"])),
        ("similarity", {"a": "man", "b": "国王"}, "scores", GENSIM.similarity("man", "国王")),
        ("embed_text", {"texts": "A <b>Man</b> or&#32;国王！"}, "vectors",
         GENSIM.get_mean_vector(["man", "国王"])),
    ],
)  # fmt: skip
def test_rows_and_columns_match_gensim(port, signature, row, output, wanted):
    name, columns = {"signature_name": signature}, {key: [value] * 2 for key, value in row.items()}
    by_row = request(port, PREDICT, name | {"instances": [row] * 2})[1]["predictions"]
    by_column = request(port, PREDICT, name | {"inputs": columns})[1]["outputs"]
    wanted = [word for word, _ in wanted] if output == "neighbors" else pytest.approx(wanted, 1e-4)
    assert [reply[output] for reply in by_row] + by_column[output] == [wanted] * 4


def test_recommend_takes_padded_histories(port):
    histories, name = [["king", "国王"], ["man", ""], ["", ""]], {"signature_name": "recommend"}
    wanted = [[item for item, _ in row] for row in VECTORS.recommend(histories)]
    by_row = request(port, PREDICT, name | {"instances": histories})[1]["predictions"]
    by_column = request(port, PREDICT, name | {"inputs": {"items": histories}})[1]["outputs"]
    assert [row["neighbors"] for row in by_row] == by_column["neighbors"] == wanted
    assert by_column["found"] == [True, True, False]
    for ragged in [["king"], ["king", "man"]], [["king", "man"], ["king"]], ["king"]:
        assert request(port, PREDICT, name | {"instances": ragged})[0] == 400


def test_status_and_metadata(port):
    (state,) = ParseDict(request(port, MODEL)[1], GetModelStatusResponse()).model_version_status
    assert (state.version, state.state, state.status.error_code) == (1, state.AVAILABLE, 0)
    _, reply = request(port, MODEL + "/metadata")
    assert reply["model_spec"] == {"name": "word2vec", "signature_name": "", "version": "1"}
    words = reply["metadata"]["signature_def"]["signature_def"]["similar"]["inputs"]["words"]
    assert (words["dtype"], words["tensor_shape"]["dim"][0]["size"]) == ("DT_STRING", "-1")


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        *((PREDICT, body, 400) for body in [
            "", "{", "[]", {}, {"instances": []}, {"instances": "king"}, {"instances": [1]},
            {"instances": [None]}, {"instances": [["king"]]}, {"instances": ["a"], "inputs": ["a"]},
            {"instances": [{"words": "a", "more": "b"}]}, {"instances": [{"words": "a"}, "b"]},
            {"inputs": "king"}, {"inputs": {"word": ["a"]}}, {"inputs": [{"b64": "?"}]},
            {"inputs": ["a"], "signature_name": "none"}, {"inputs": ["a"], "signature_name": [1]},
            {"inputs": ["a"], "signature_name": "analogy"},
            {"inputs": {"a": ["a"], "b": []}, "signature_name": "similarity"},
            {"inputs": [[1.5]], "signature_name": "similar_by_vector"},
            {"inputs": [["1"] * VECTORS.vector_size], "signature_name": "similar_by_vector"},
        ]),
        (PREDICT, None, 400),
        (MODEL + ":guess", {"inputs": ["a"]}, 400),
        (MODEL + "/labels/stable:predict", {"inputs": ["a"]}, 400),
        (MODEL + "/versions/2:predict", {"inputs": ["a"]}, 404),
        (MODEL + "/versions/2", None, 404),
        ("/v1/models/other:predict", {"inputs": ["a"]}, 404),
    ],
)  # fmt: skip
def test_errors(port, path, body, status):
    got, reply = request(port, path, body)
    assert (got, list(reply)) == (status, ["error"])


def test_client_and_curl_examples(port):
    url = f"http://localhost:{port}{MODEL}"
    line = run_python(DEPLOY / "client.py", "king", "--url", url).stdout
    assert json.loads(line)["neighbors"][0] == GENSIM.most_similar("king")[0][0]
    examples = re.findall(r"curl \$URL(\S*)(?: -d '(.*)')?", (DEPLOY / "README.md").read_text())
    assert [request(port, MODEL + path, body or None)[0] for path, body in examples] == [200] * 8


def test_large_and_deep_bodies_are_refused(ours):
    assert request(ours, PREDICT, "", **{"Content-Length": str(10**12)})[0] == 413
    assert request(ours, PREDICT, iter([b" " * 8_000_001]))[0] == 413
    assert request(ours, PREDICT, '{"inputs":' + "[" * 10**6)[0] == 400
    assert request(ours, PREDICT, '{"inputs":' + "[" * 900 + "]" * 900 + "}")[0] == 400
    assert "10,000 rows" in request(ours, PREDICT, {"inputs": [""] * 10_001})[1]["error"]


def test_only_loopback_names_and_addresses_answer(ours):
    assert request(ours, MODEL, Host="rebound.test")[0] == 403
    assert request(ours, MODEL, Host="proxy.test:443")[0] == 200
    with pytest.raises(OSError):
        socket.create_connection(("127.0.0.2", ours), 1)
    done = subprocess.run([*SERVE, ".", "--port", str(ours)], capture_output=True, text=True)
    assert done.stderr == f"tfw2v: cannot listen on 127.0.0.1:{ours}: Address already in use\n"


def test_versions_swap_under_load_and_a_broken_one_is_passed_over():
    VECTORS.save_word2vec_format("v.bin")
    plain = tfw2v.load_vectors("v.bin", tokenizer="whitespace")  # whose export loads quickly
    tfw2v.export_savedmodel(plain, "base")
    newer = tfw2v.export_savedmodel(tfw2v.WordVectors(plain.vocabulary, 2 * plain.vectors), "newer")
    port, scales = free_port(), []

    def states():
        found = request(port, MODEL)[1]["model_version_status"]
        return {state["version"]: state["state"] for state in found}

    def client():
        while not done:
            (row,) = request(port, PREDICT, {"instances": ["king"]})[1]["predictions"]
            scales.extend(set(np.float32(row["vectors"]) / VECTORS["king"]))

    with running([*SERVE, "base", "--port", port], port, MODEL), ThreadPoolExecutor() as pool:
        done = False
        clients = [pool.submit(client) for _ in range(2)]
        try:
            shutil.copytree(newer, "base/2", ignore=shutil.ignore_patterns("*.data*"))
            wait_until(lambda: states() == {"2": "END", "1": "AVAILABLE"})
            assert set(scales) == {1}
            shutil.copytree(newer, "base/2", dirs_exist_ok=True)
            wait_until(lambda: states() == {"2": "AVAILABLE"} and scales[-1] == 2)
            Path("base/2").rename("withdrawn")
            wait_until(lambda: states() == {"1": "AVAILABLE"})
        finally:
            done = True
        assert [future.exception() for future in clients] == [None] * 2
    assert set(scales) == {1, 2}


def test_a_model_folder_is_served_in_one_command(model_folder):
    port, path = free_port(), "/v1/models/%E8%AF%8D"
    with running([*SERVE, model_folder, "--port", port, "--name", "词", "--top-k", 2], port, path):
        _, reply = request(
            port, path + ":predict", {"signature_name": "similar", "inputs": ["C1W1"]}
        )
    assert [word[:2] for word in reply["outputs"]["neighbors"][0]] == ["c1", "c1"]
