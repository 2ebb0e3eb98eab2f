"""Kill an ingest at random moments, and compare its index with an undisturbed run's.

python -m benchmarks.ingest_kills --kills 50
"""

import argparse
import tempfile
from pathlib import Path

from tests.ingest.killing import survive_kills

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print(dict(survive_kills(Path(folder), options.kills, 10_000, 1.5, options.seed)))
