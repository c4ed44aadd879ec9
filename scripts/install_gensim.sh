#!/usr/bin/env bash
# Install gensim, the tests' oracle, for a Python that it has no wheel for. This needs a C++ compiler.
#     scripts/install_gensim.sh .venv/bin/python
set -euo pipefail
python=$1
"$python" -c "import importlib.metadata as m; m.version('gensim')" 2>/dev/null && exit
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
"$python" -m pip download --quiet --no-deps --no-binary gensim --dest "$folder" gensim==4.4.0
tar -xzf "$folder"/*.tar.gz -C "$folder" --strip-components 1
# The release's generated C is too old for Python 3.14. Without it, the build runs Cython afresh.
find "$folder/gensim" \( -name '*.c' -o -name '*.cpp' \) -delete
# The release lacks this module's source. Only gensim's Levenshtein index uses it, and we do not.
echo "FastSS = editdist = None" >"$folder/gensim/similarities/fastss.pyx"
"$python" -m pip install --quiet --no-compile "$folder"
