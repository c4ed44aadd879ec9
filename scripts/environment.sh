# Sourced by demo.sh and test.sh, with the extras to install as $1.
# Makes .venv in the checkout, and installs again only when the requirements have changed.
cd "$(dirname "${BASH_SOURCE[0]}")/.."
[ -x .venv/bin/python ] || "${PYTHON:-python3}" -m venv .venv
stamp=".venv/installed$1"
if ! cat pyproject.toml requirements/* | cmp -s - "$stamp"; then
    echo "Installing into .venv, which takes a minute or two" >&2
    .venv/bin/python -m pip install --quiet --editable ".$1"
    cat pyproject.toml requirements/* >"$stamp"
fi
