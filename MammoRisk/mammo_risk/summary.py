"""An exam in words, as the panel and the report give it. Light enough for a panel to import."""

from collections.abc import Callable

from mammo_risk.exam import Exam, View
from mammo_risk.images.origin import LEFT, RIGHT
from mammo_risk.scores import Scores

VIEW_COLUMNS = ("View", "PMD, %", "Automatic", "Dense, cm²", "Breast, cm²", "Texture", "Counted")
_HANGING_ORDER = {"RCC": 0, "LCC": 1, "RMLO": 2, "LMLO": 3}
_SIDES = {RIGHT: "Right", LEFT: "Left", "": "Side unknown"}
_ESTIMATES = {"dense": "Dense (ACR c or d)", "not dense": "Not dense (ACR a or b)"}


def in_hanging_order(exam: Exam) -> list[View]:
    """It does not depend on which repeat counts, so rows stay put as the reader chooses."""
    return sorted(exam.views, key=lambda view: _HANGING_ORDER.get(view.origin.position, 4))


def density_text(exam: Exam) -> str:
    if exam.woman is None:
        return "No view counts: see the flags"
    count = len(exam.counted)
    return f"{exam.woman.pmd_percent:.1f} %" + (f", from {count} views" if count > 1 else "")


def estimate_text(exam: Exam) -> str:
    if exam.dense_estimate is None:
        return "Not available"
    basis = "the denser breast" if len(exam.breasts) > 1 else "one breast"
    worth = exam.dense_agreement and f" Agreement with radiologists: {exam.dense_agreement}."
    return f"{_ESTIMATES[exam.dense_estimate]}, estimated from {basis}.{worth}"


def breasts_text(exam: Exam) -> str:
    lines = []
    for side, name in _SIDES.items():
        if breast := exam.breasts.get(side):
            area = "" if breast.dense_cm2 is None else f", {breast.dense_cm2:.1f} cm² dense"
            lines.append(
                f"{name} {breast.pmd_percent:.1f} %{area}, texture {breast.texture_score:.3f}"
            )
    return "\n".join(lines) or "None"


def asymmetry_text(exam: Exam) -> str:
    if exam.asymmetry_points is None:
        return "Needs both breasts"
    return f"{exam.asymmetry_points:+.1f} points, left less right"


def texture_text(exam: Exam) -> str:
    if exam.woman is None:
        return "Not available"
    worth = " and ".join(sorted({view.scores.texture_model_auc for view in exam.counted.values()}))
    return (
        f"{exam.woman.texture_score:.3f}, at percentile {exam.woman.texture_percentile:.0f} of "
        f"the model's controls. The model's AUC is {worth}."
    )


def change_text(exam: Exam, prior: Exam | None) -> str:
    if prior is None:
        return "No prior exam"
    if (change := exam.change_from(prior)) is None:
        return "The exams have no view in common"
    when = f" on {change.prior_date}" if change.prior_date else ""
    verdict = "beyond" if change.exceeds_noise else "within"
    text = (
        f"{change.points:+.1f} points from {change.prior_percent:.1f} %{when}: {verdict} the "
        f"measurement noise of ±{change.noise_points:.1f}."
    )
    if len(change.positions) < len(exam.counted):
        text += f" Compared: {', '.join(change.positions)}."
    return " ".join([text, *change.cautions])


def view_row(exam: Exam, view: View, automatic: Scores | None) -> list[str]:
    """Under `VIEW_COLUMNS`. `automatic` is given for a view that the reader has corrected."""
    scores = view.scores
    return [
        view.origin.position or "?",
        f"{scores.pmd_percent:.1f}",
        f"{automatic.pmd_percent:.1f}" if automatic else "same",
        *("-" if area is None else f"{area:.1f}" for area in (scores.dense_cm2, scores.breast_cm2)),
        f"{scores.texture_score:.3f}",
        "no" if exam.left_out_because(view) else "yes",
    ]


def flag_lines(exam: Exam) -> list[str]:
    """Each flag once, with the views that it is about unless that is all of them."""
    views = in_hanging_order(exam)
    found: dict[str, list[str]] = {}
    for view in views:
        for flag in dict.fromkeys(filter(None, _flags(view, exam.left_out_because))):
            found.setdefault(flag, []).append(view.origin.position or "?")
    return [
        flag if len(positions) == len(views) else f"{', '.join(positions)}: {flag}"
        for flag, positions in found.items()
    ]


def _flags(view: View, left_out_because: Callable[[View], str]) -> list[str]:
    guessed = "pixels" in (view.origin.side_source, view.origin.view_source)
    guess = "The side or the view is guessed from the pixels." if guessed else ""
    return [left_out_because(view), *view.scores.flags, guess]
