"""The SD of the difference in PMD between two views, from which `exam.RETEST_SD_POINTS` is set.

python -m validation.noise DATA

No set has a woman imaged twice in one view. Her CC and her MLO view are two compressions of one
breast, and differ by the projection too, so the figure errs on the large side. It needs the
fold models that `validation.density` leaves in build/density.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from latent_common.statistics import bootstrap
from mammo_risk.cases import read_cases
from validation.density import held_out_readings


def main(data: Path) -> None:
    views = defaultdict(list)
    for reading in held_out_readings(read_cases([data / "cdd-cesm" / "cases.csv"]), "default"):
        views[reading.case.subject, reading.case.side].append(
            (reading.case.view, reading.pmd_percent)
        )
    pairs = {key: dict(pair) for key, pair in views.items() if len(dict(pair)) == 2}
    differences = [pair["CC"] - pair["MLO"] for pair in pairs.values()]
    spread = bootstrap(np.std, [subject for subject, _ in pairs], differences)
    print(f"CC against MLO, {len(pairs)} breasts: SD {spread:.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
