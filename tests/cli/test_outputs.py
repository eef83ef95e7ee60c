"""No command writes over a file that it reads."""

import pytest

LEMMA = "import boundcalc as bc\nx = bc.param('x', above=0)\nlemma = bc.Bound('lemma', 'y', x)\n"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("latex mine.py --out mine.py", "overwrite an input"),
        ("latex mine.py:lemma --params values.toml --out link.tex", "overwrite an input"),
        ("sweep mine.py:lemma --over x=1:2:3 --out mine.py", "overwrite an input"),
        ("sweep mine.py:lemma --over x=1:2:3 --params values.toml --out values.toml", "overwrite an input"),
        ("check mine.py oscillator.A35 --junit mine.py", "overwrite an input"),
        ("sweep mine.py:lemma --over x=1:2:3 --out a.png --plot a.png", "name the same file"),
        ("sweep mine.py:lemma --over x=1:2:3 --out a.csv --plot a.gif", "ends in .png"),
    ],
)
def test_a_bad_destination_is_refused_before_any_writing(command, message, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(LEMMA)
    (tmp_path / "values.toml").write_text("x = 1\n")
    (tmp_path / "link.tex").symlink_to("values.toml")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    run = cli(*command.split())
    assert run.status == 2
    assert message in run.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
