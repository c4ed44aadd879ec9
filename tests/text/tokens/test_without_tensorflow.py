from tests.support.processes import run_python

WITHOUT = """
import sys
sys.modules |= dict.fromkeys(["tensorflow", "keras", "tensorboard", "starlette", "uvicorn"])
import pytest, tfw2v
from tfw2v.cli.main import main

open("a.txt", "w", encoding="utf-8").write("很好吃！ Don't <b>go</b>\\n本を読む")
for arguments in ["corpus", "a.txt", "-o", "c", "--min-count", "1"], ["train", "a.txt", "-o", "m"]:
    with pytest.raises(SystemExit) as stop:
        main(arguments)
    print(stop.value.code)
vocabulary = tfw2v.Corpus.load("c").vocabulary
vectors = tfw2v.WordVectors(vocabulary, [[1.0]] * len(vocabulary))
print(vectors.sentence_vectors(["很好吃！", "Don't"]).tolist())
"""
FORKED = """
import multiprocessing, tfw2v

vectors = tfw2v.train(iter(["很好吃！ Don't"] * 9), dim=2, epochs=1).vectors
texts = ["很好吃！", "Don’t"]
def embed():
    return vectors.sentence_vectors(texts)
with multiprocessing.get_context("fork").Pool(1) as pool:
    rows = pool.apply_async(embed).get(60)
assert rows.all() and (rows == embed()).all()
"""


def test_tokenizing_needs_no_tensorflow_and_training_says_that_it_does():
    done = run_python("-c", WITHOUT)
    assert done.stdout.split("\n") == ["None", "1", "[[1.0], [1.0]]", ""]
    assert "tfw2v: this needs TensorFlow" in done.stderr


def test_tokenizing_works_in_a_forked_child_of_a_process_that_has_trained():
    run_python("-c", FORKED)
