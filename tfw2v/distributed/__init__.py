"""Training on several GPUs or machines. Every use of `tf.distribute` is here."""
