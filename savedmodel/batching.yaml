# docker compose -f compose.yaml -f batching.yaml up
# The server then merges clients' requests, so all calls of `recommend` must pad to one length.
services:
  word2vec:
    command:
      - --model_config_file=/config/models.config
      - --enable_batching
      - --batching_parameters_file=/config/batching.config
    volumes:
      - ./batching.config:/config/batching.config:ro
