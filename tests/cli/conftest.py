from types import SimpleNamespace

import pytest

from hogdet.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """Runs a command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        with pytest.raises(SystemExit) as stopped:
            main([*line.split(), *map(str, more)])
        out, err = capfd.readouterr()
        return SimpleNamespace(status=stopped.value.code, out=out, err=err)

    return run
