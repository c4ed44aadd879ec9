import gc
import weakref

import tfw2v
from tests.support.processes import run_python

FORKED = """
import multiprocessing, tfw2v

corpus = tfw2v.Corpus.from_sentences([["a", "b"]] * 9)
model = tfw2v.train(corpus, epochs=1)
dataset = model.dataset(corpus)

def train(again):
    try:
        model.fit(dataset) if again else tfw2v.train(corpus, epochs=1)
    except tfw2v.InputError as error:
        return str(error)

with multiprocessing.get_context("fork").Pool(1) as pool:
    print(*pool.map_async(train, [False, True]).get(20))
"""


def test_training_in_a_forked_child_fails_at_once_and_names_spawn():
    assert run_python("-c", FORKED).stdout.count('get_context("spawn")') == 2


def test_training_in_a_loop_frees_earlier_models(corpus):
    gc.disable()  # as good as off, once TensorFlow's objects are counted
    try:
        models = [
            weakref.ref(tfw2v.train(corpus, dim=30_000, epochs=1, sample=1e-9)) for _ in range(3)
        ]
        assert [model() is None for model in models[:2]] == [True, True]
    finally:
        gc.enable()
