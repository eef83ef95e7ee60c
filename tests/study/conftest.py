import pytest

TINY = """
test_samples = 70
scale = 0.5
dt = 0.02
horizon = 2
target = "extreme"

[model]
r = 2
w_Gamma = 4
w_Pi = 4
"""


@pytest.fixture
def grid_file(tmp_path):
    """Write a grid of a tiny model, with one [[runs]] for each text given."""

    def write(*blocks, top=TINY):
        path = tmp_path / "tiny.toml"
        path.write_text(top + "".join(f"\n[[runs]]\n{block}\n" for block in blocks))
        return path

    return write
