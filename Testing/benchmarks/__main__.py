"""Times the engines beside their peers. Run it on a quiet machine.

python -m benchmarks DATA [--only NAME...]
"""

import argparse
from pathlib import Path

import SimpleITK as sitk
import torch

from benchmarks.alignment import alignment
from benchmarks.density_training import density_training
from benchmarks.scoring import folder, one_image
from benchmarks.vae_training import vae_training

BENCHMARKS = {
    run.__name__: run for run in (one_image, folder, density_training, vae_training, alignment)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=list(BENCHMARKS), default=list(BENCHMARKS))
    options = parser.parse_args()
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(torch.get_num_threads())
    print(f"Everything has {torch.get_num_threads()} threads. The last column is time over ours.")
    for name in options.only:
        BENCHMARKS[name](options.data)


if __name__ == "__main__":
    main()
