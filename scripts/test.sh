#!/usr/bin/env bash
# Install tfw2v and its test tools into .venv, then run every check. Arguments go to pytest.
# With --lowest first, run the tests on Python 3.13 and the lowest versions that tfw2v takes, in .venv-lowest.
set -euo pipefail
if [ "${1:-}" = --lowest ]; then
    shift
    venv=.venv-lowest PYTHON=${PYTHON:-python3.13}
    source "$(dirname "$0")/environment.sh" $venv "[dev]" --constraint requirements/lowest.txt
else
    venv=.venv
    source "$(dirname "$0")/environment.sh" $venv "[dev]"
    scripts/install_gensim.sh $venv/bin/python & # meanwhile
    $venv/bin/ruff check .
    $venv/bin/ruff format --check .
    $venv/bin/mypy
    $venv/bin/lint-imports
    wait $!
fi
$venv/bin/python -m pytest --numprocesses 2 --dist loadfile "$@"
