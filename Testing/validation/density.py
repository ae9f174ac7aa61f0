"""Cross-validates the density model and its variants, and bundles the one trained on everything.

python -m validation.density DATA [--variants default] [--bundle]
"""

import argparse
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from latent_common.errors import InputError
from latent_common.pictures import write_picture
from latent_common.statistics import Estimate, auc, bootstrap
from mammo_risk.bundled import DENSITY_MODEL
from mammo_risk.cases import Case
from mammo_risk.density.agreement import Reading, agreement, compare_with_expert
from mammo_risk.density.measurement import measure_density
from mammo_risk.density.model import load_density_model
from mammo_risk.evaluation import plot_bland_altman
from mammo_risk.images.mammogram import Mammogram
from mammo_risk.images.overlay import overlay_picture
from mammo_risk.images.reading import read_mammogram
from validation import density_runs as runs
from validation.changes import CHANGES
from validation.folds import SETS, TUNING_FOLDS, fold_of_subject
from validation.report import contact_sheets, markdown_table

WORK = Path("build", "density")


def held_out_readings(cases: Sequence[Case], variant: str) -> list[Reading]:
    """Each image from its file, by the model of the fold that left its woman out."""
    readings, overlays = [], {name: list[Image.Image]() for name in SETS}
    for fold_cases, network, cut in _by_fold(cases, variant):
        for case in fold_cases:
            try:
                density = measure_density(read_mammogram(case.image), network)
            except InputError as error:
                print(f"{variant} refused {case.image.name}: {error}")
                continue
            readings.append(compare_with_expert(case, density, cut))
            if variant == "default":
                kept = density.upright.kept
                picture = overlay_picture(density.mammogram.pixels[kept], density.labels[kept], 260)
                overlays[_set_of(case)].append(picture)
    for name, pictures in overlays.items():
        for page, sheet in enumerate(contact_sheets(pictures)):
            write_picture(WORK / f"{name}-{page + 1}.png", sheet)
    return readings


def changes_in_pmd(readings: Sequence[Reading]) -> dict[str, Estimate]:
    """The 95th percentile of the change under each alteration. A refusal counts as 100 points."""
    original = {reading.case: reading.pmd_percent for reading in readings}
    subjects, changes = [], {name: list[float]() for name in CHANGES}
    for fold_cases, network, _ in _by_fold(list(original), "default"):
        for case in fold_cases:
            subjects.append(case.subject)
            pixels = read_mammogram(case.image).pixels
            for name, change in CHANGES.items():
                try:
                    altered = measure_density(Mammogram(change(pixels)), network)
                    changes[name].append(abs(altered.pmd_percent - original[case]))
                except InputError as error:
                    print(f"Refused {case.image.name}, {name}: {error}")
                    changes[name].append(100)
    return {
        f"Change in PMD, {name}": bootstrap(lambda v: np.percentile(v, 95), subjects, values)
        for name, values in changes.items()
    }


def measures(readings: Sequence[Reading]) -> dict[str, Estimate]:
    found = {}
    for name in SETS:
        of_set = agreement([reading for reading in readings if _set_of(reading.case) == name])
        found |= {f"{name}: {measure}": estimate for measure, estimate in of_set.items()}
    rows = [
        (r.case.subject, r.case.is_case, r.pmd_percent)
        for r in readings
        if r.case.is_case is not None
    ]
    return found | {"mini-mias: case-control AUC of PMD": bootstrap(auc, *zip(*rows, strict=True))}


def bundle(figures: dict[str, Estimate]) -> None:
    model = load_density_model(runs.model_path(WORK, "default", runs.ALL_DATA))
    card = replace(
        model.card,
        title="Density model: a multiscale CSAE",
        trained_on="54 DDSM films with their authors' masks, and 274 MIAS films and 220 digital "
        "CDD-CESM views with model-labelled masks, guided by the radiologists' density categories.",
        performance="In five folds by woman, two of which served in tuning, with 95% intervals: "
        "dense Dice "
        f"{figures['ddsm-tissue: Dense Dice']} and PMD error "
        f"{figures['ddsm-tissue: PMD mean absolute error']:.1f} points on film. On digital images "
        "dense or not agrees with radiologists in "
        f"{figures['cdd-cesm: Dense or not: agreement']:.0%} "
        f"of women, kappa {figures['cdd-cesm: Dense or not: kappa']}.",
        limits="The masks outline regions, so this PMD runs higher than Cumulus's and is not "
        "interchangeable with it. No digital image had an expert's mask. For research only.",
        credit="Tiryaki and Kaplanoglu 2022; DDSM, Heath et al. 2000; MIAS, Suckling et al. 1994; "
        "CDD-CESM, Khaled et al. 2021 (CC BY 4.0).",
        figures={name: asdict(estimate) for name, estimate in figures.items()},
    )
    replace(model, card=card).save(DENSITY_MODEL)


def _by_fold(
    cases: Sequence[Case], variant: str
) -> Iterable[tuple[list[Case], torch.nn.Module, float | None]]:
    fold_of = fold_of_subject()
    for fold in sorted({fold_of[case.subject] for case in cases}):
        of_fold = [case for case in cases if fold_of[case.subject] == fold]
        yield of_fold, *runs.load_network(WORK, variant, fold)


def _set_of(case: Case) -> str:
    return Path(case.source).parent.name


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    everything = [*runs.VARIANTS, runs.U_NET]
    parser.add_argument("--variants", nargs="+", choices=everything, default=everything)
    parser.add_argument("--jobs", type=int, default=1, help="models trained at once")
    parser.add_argument("--bundle", action="store_true", help="replace the bundled model")
    options = parser.parse_args(arguments)
    runs.train_variants(options.data, WORK, options.variants, options.jobs)

    cases, fold_of, columns = runs.all_cases(options.data), fold_of_subject(), {}
    for variant in options.variants:
        readings = held_out_readings(cases, variant)
        columns[variant] = measures(readings)
        if variant == "default":
            untouched = [r for r in readings if fold_of[r.case.subject] not in TUNING_FOLDS]
            columns["default, folds unseen in tuning"] = measures(untouched)
            if options.bundle:
                bundle(columns[variant])
            plot_bland_altman([r for r in readings if r.case.mask], WORK / "bland-altman.png")
            columns[variant] |= changes_in_pmd(readings)
    print(markdown_table(columns))


if __name__ == "__main__":
    main()
