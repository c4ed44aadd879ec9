import os

import pytest

from tfw2v.cli.main import main


@pytest.fixture
def cli(capsys, monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())

    def run(*arguments, fails=False):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        output = capsys.readouterr()
        assert bool(stop.value.code) == fails, output.err
        return output

    return run
