"""The SD of the difference in PMD between two views, from which `exam.RETEST_SD_POINTS` is set.

python -m validation.noise DATA

No set has a woman imaged twice in one view. Her CC and her MLO view are two compressions of one
breast, and differ by the projection too, so the figure errs on the large side.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from latent_common.statistics import bootstrap
from mammo_risk.analysis import analyze
from mammo_risk.cases import read_cases
from mammo_risk.images.reading import read_mammogram


def main(data: Path) -> None:
    for folder, name in (("cdd-cesm", "CC against MLO"), ("mini-mias", "Left against right")):
        groups = defaultdict(list)
        for case in read_cases([data / folder / "cases.csv"]):
            pmd = analyze(read_mammogram(case.image)).scores.pmd_percent
            groups[case.subject, case.side].append(pmd)
        pairs = {key: pair for key, pair in groups.items() if len(pair) == 2}
        subjects, differences = [key[0] for key in pairs], [a - b for a, b in pairs.values()]
        print(f"{name}, {len(pairs)} pairs: SD {bootstrap(np.std, subjects, differences):.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
