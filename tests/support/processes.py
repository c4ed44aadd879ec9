"""Fresh Python processes."""

import subprocess
import sys


def run_python(*arguments, **keywords):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=300,
        **keywords,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done
