"""The textbook skip-gram on stock Keras: explicit pairs, binary cross-entropy and Adam.

Adam updates every weight on every step, so a step's time follows the vocabulary's size.
"""

import argparse
import math

import keras

import tfw2v

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("corpus", help="a text file")
parser.add_argument("--steps", type=int, help="stop after this many batches, and not 3 epochs")
parser.add_argument("--max-vocab", type=int)
given = parser.parse_args()

corpus = tfw2v.Corpus.from_files(given.corpus, max_vocab=given.max_vocab)
model = tfw2v.Word2Vec(corpus.vocabulary, dim=200, window=3, negatives=4, sampler="uniform")
for seed, table in enumerate(model.trainable_weights):
    table.assign(keras.random.uniform(table.shape, -0.1, 0.1, seed=seed))
model.compile(
    optimizer=keras.optimizers.Adam(0.001),
    loss=keras.losses.BinaryCrossentropy(from_logits=True),
    steps_per_execution=math.gcd(given.steps or 16, 16),
)
pairs = model.pairs(corpus, batch_size=512, avoid_contexts=True)
watch = tfw2v.WatchWords([word for word in ("movie", "one", "chip") if word in corpus.vocabulary])
if given.steps:
    model.fit(pairs.repeat(), steps_per_epoch=given.steps, callbacks=[watch], verbose=2)
else:
    model.fit(pairs, epochs=3, callbacks=[watch], verbose=2)
