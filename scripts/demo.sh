#!/usr/bin/env bash
# Install tfw2v into .venv, then train, query and export a small model.
set -euo pipefail
source "$(dirname "$0")/environment.sh" .venv ""
.venv/bin/tfw2v demo "$@"
