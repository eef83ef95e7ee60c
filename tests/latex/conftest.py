import re
import shutil
import subprocess

import pytest

PREAMBLE = r"\documentclass{article}\usepackage{amsmath,amssymb}"


@pytest.fixture
def pdflatex(tmp_path):
    """Compile a document, or a fragment in the article class (345 pt); fail on any error or overfull box."""
    if shutil.which("pdflatex") is None:
        pytest.skip("pdflatex is not installed; on Debian, install texlive-latex-base")

    def run(text, *, runs=1, preamble=""):
        if r"\documentclass" not in text:
            text = f"{PREAMBLE}\n{preamble}\n\\begin{{document}}\n{text}\n\\end{{document}}\n"
        (tmp_path / "paper.tex").write_text(text)
        for _ in range(runs):
            command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper"]
            done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120, check=False)
            log = (tmp_path / "paper.log").read_text(errors="replace")
            assert done.returncode == 0, log[-1500:]
        assert not re.findall(r"^(?:Overfull|Missing character).*", log, re.MULTILINE)
        if runs > 1:
            assert not re.findall(r"LaTeX Warning.*(?:undefined|multiply).*", log)
        return log

    return run


@pytest.fixture
def printed_text(tmp_path):
    """The text of the PDF that `pdflatex` last made."""
    if shutil.which("pdftotext") is None:
        pytest.skip("pdftotext is not installed; on Debian, install poppler-utils")
    command = ["pdftotext", "paper.pdf", "-"]
    return lambda: " ".join(subprocess.check_output(command, cwd=tmp_path, text=True).split())
