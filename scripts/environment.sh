# Sourced by demo.sh and test.sh, with the extras to install as $1.
# Makes .venv in the checkout, and installs again only when pyproject.toml has changed.
cd "$(dirname "${BASH_SOURCE[0]}")/.."
[ -x .venv/bin/python ] || "${PYTHON:-python3}" -m venv .venv
stamp=".venv/installed$1.toml"
if ! cmp -s pyproject.toml "$stamp"; then
    echo "Installing into .venv, which takes a minute or two" >&2
    .venv/bin/python -m pip install --quiet --editable ".$1"
    cp pyproject.toml "$stamp"
fi
