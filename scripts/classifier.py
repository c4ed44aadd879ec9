"""A small Keras classifier on top of trained vectors.

python scripts/classifier.py MODEL LABELLED.tsv    # each line: a label, a tab, a text
"""

import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

import tfw2v

vectors = tfw2v.load_vectors(sys.argv[1])
rows = [line.split("\t", 1) for line in Path(sys.argv[2]).read_text("utf-8").splitlines()]
np.random.default_rng(0).shuffle(rows)
classes, labels = np.unique([label for label, _ in rows], return_inverse=True)
# A text with no tokens gets one unknown word, as the mean of nothing would be NaN.
words = [tokens or [" "] for tokens in vectors.tokenize([text for _, text in rows])]
tokens = tf.ragged.constant(words).to_tensor("")

lookup, embedding = tfw2v.keras_layers(vectors)
model = keras.Sequential(
    [
        keras.Input([None], dtype="string"),
        lookup,
        embedding,
        keras.layers.GlobalAveragePooling1D(),  # skips the padding
        keras.layers.Dense(len(classes), activation="softmax"),
    ]
)
model.compile(keras.optimizers.Adam(0.03), "sparse_categorical_crossentropy", metrics=["accuracy"])
history = model.fit(tokens, labels, validation_split=0.2, epochs=10, verbose=0)
print(f"Held-out accuracy: {history.history['val_accuracy'][-1]:.1%}")
