#!/usr/bin/env python3
"""Races `explore` on DVE files of the BEEM benchmarks against SPIN on BEEM's own Promela. It needs what race.py needs.

    beem.py FOLDER [NAME...]

FOLDER holds dve/FAMILY/NAME.dve and promela/FAMILY/NAME.pm.
"""

import sys
import tempfile
from pathlib import Path

from race import SPIN_HEADING, against_spin

MODELS = ("bakery.6", "szymanski.4", "msmie.4")

if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    beem = Path(sys.argv[1])
    print(SPIN_HEADING)
    for name in sys.argv[2:] or MODELS:
        family = name.split(".")[0]
        with tempfile.TemporaryDirectory() as scratch:
            twin = (beem / f"promela/{family}/{name}.pm").read_text()
            against_spin(name, beem / f"dve/{family}/{name}.dve", twin, Path(scratch))
