#!/usr/bin/env bash
# Install tfw2v and its test tools into .venv, then run every check. Arguments go to pytest.
set -euo pipefail
source "$(dirname "$0")/environment.sh" "[dev]"
.venv/bin/ruff check .
.venv/bin/ruff format --check .
.venv/bin/mypy
.venv/bin/lint-imports
.venv/bin/python -m pytest --numprocesses 2 --dist loadfile "$@"
