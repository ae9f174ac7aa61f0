"""The five folds, by woman, of the three mammogram sets. Fixed before any experiment.

`python -m validation.folds DATA` writes folds.json again.
"""

import json
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from latent_common.statistics import subject_folds
from latent_common.tables import read_table

FOLDS_FILE = Path(__file__).with_name("folds.json")
SETS = ("ddsm-tissue", "mini-mias", "cdd-cesm")
FOLDS = range(5)
# Settings are chosen on these folds alone, so the other three give figures that tuning never saw.
TUNING_FOLDS = (0, 1)


def fold_of_subject() -> dict[str, int]:
    return {
        subject.casefold(): fold
        for folds in json.loads(FOLDS_FILE.read_text()).values()
        for fold, subjects in enumerate(folds)
        for subject in subjects.split()
    }


def _draw(folder: Path) -> list[str]:
    table = read_table(folder / "cases.csv")
    if table.find("mask"):
        masks = [np.asarray(Image.open(folder / name)) for name in table.text("mask")]
        strata = [(mask == 192).sum() / np.isin(mask, (128, 192)).sum() for mask in masks]
    else:
        strata = list(np.unique(table.text("density"), return_inverse=True)[1])
    subjects = np.array(table.text("subject"))
    folds = subject_folds(list(subjects), count=len(FOLDS), seed=0, strata=strata)
    return [" ".join(sorted(set(subjects[folds == fold]))) for fold in FOLDS]


if __name__ == "__main__":
    drawn = {name: _draw(Path(sys.argv[1], name)) for name in SETS}
    FOLDS_FILE.write_text(json.dumps(drawn, indent=1) + "\n")
