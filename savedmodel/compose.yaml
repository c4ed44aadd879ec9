# BASE=/path/to/serving/word2vec docker compose up
services:
  word2vec:
    image: tensorflow/serving:2.20.0
    platform: linux/amd64 # There is no image for Arm.
    command:
      - --model_config_file=/config/models.config
    ports: # The server has no authentication, so these stay on loopback.
      - 127.0.0.1:${GRPC_PORT:-8500}:8500
      - 127.0.0.1:${REST_PORT:-8501}:8501
    volumes:
      - type: bind
        source: ${BASE:?set BASE to the folder that tfw2v export --savedmodel wrote}
        target: /models/word2vec
        read_only: true
      - ./models.config:/config/models.config:ro
    restart: unless-stopped
