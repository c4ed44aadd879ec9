# Sourced by demo.sh and test.sh: the environment's folder, the extras, and any options for pip.
# Makes that folder in the checkout, and installs again only when the requirements have changed.
cd "$(dirname "${BASH_SOURCE[0]}")/.."
python=${PYTHON:-$(command -v "python$(cat .python-version)" || echo python3)}
[ -x "$1/bin/python" ] || "$python" -m venv "$1"
unset PYTHONDONTWRITEBYTECODE # Python compiles the modules in use, far fewer than pip would
stamp="$1/installed$2"
if ! cat pyproject.toml requirements/* | cmp -s - "$stamp"; then
    echo "Installing into $1, which takes a minute or two" >&2
    "$1/bin/python" -m pip install --quiet --no-compile --editable ".$2" "${@:3}"
    cat pyproject.toml requirements/* >"$stamp"
fi
