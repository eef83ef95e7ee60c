"""The certificates for the paper's first case, by the commands that a user would type.

Run: python benchmarks/certificates.py [holdout] [training]    (about two and seven minutes)
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

SAMPLES = {"train": (3200, 101), "holdout": (800, 102), "test": (10_000, 103)}  # how many, and their seed
TRAINING = {"holdout": "", "training": "--compress --scale 12.3 --budget 400"}
CERTIFYING = {"holdout": "--holdout holdout.npz", "training": "--train train.npz"}


def boundcalc(line: str, folder: Path) -> Any:
    started = time.monotonic()
    command = [sys.executable, "-m", "boundcalc", *line.split(), "--json"]
    finished = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE)
    print(f"$ boundcalc {line}    ({time.monotonic() - started:.1f} s)", flush=True)
    return json.loads(finished.stdout)


def measure(kind: str, folder: Path) -> None:
    boundcalc(f"train train.npz --out model {TRAINING[kind]}", folder)
    certificate = boundcalc(f"certify model {CERTIFYING[kind]} --scale 12.3", folder)
    for row in certificate["methods"]:
        print(f"  {row['title']:32}{row['bound']:14}{row['role']}")
    print(f"  measured {certificate['empirical']}, predicting zero {certificate['zero_loss']}")
    if kind == "holdout":
        print(" ", *boundcalc("certify model --holdout holdout.npz --alpha 0.05", folder)["guarantees"])
    fresh = boundcalc("certify model --holdout test.npz --scale 12.3", folder)
    print(f"  measured on {fresh['samples']:,} fresh samples {fresh['empirical']}")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        for file, (count, seed) in SAMPLES.items():
            boundcalc(f"simulate --samples {count} --seed {seed} --out {file}.npz", Path(name))
        for kind in sys.argv[1:] or TRAINING:
            measure(kind, Path(name))


if __name__ == "__main__":
    main()
