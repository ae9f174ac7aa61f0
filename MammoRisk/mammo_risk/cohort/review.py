"""The page on which a reader checks a run, starting with its most doubtful images."""

from html import escape
from pathlib import Path

from latent_common.files import writing
from latent_common.model_card import RESEARCH_NOTICE
from mammo_risk.cohort.results import Result, Results

_HEAD = f"""<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<title>Mammograms to review</title>
<style>
body {{ font: 14px/1.35 sans-serif; margin: 1.5em; background: #181818; color: #eee }}
a {{ color: #9cf }}
main {{ display: grid; grid-template-columns: repeat(auto-fill, minmax(260px, 1fr)); gap: 1.5em }}
figure {{ margin: 0; overflow-wrap: anywhere }}
img {{ width: 100%; height: 380px; object-fit: contain; background: #000 }}
em {{ display: block; color: #fc6; font-style: normal }}
small {{ display: block; color: #aaa }}
</style>
<h1>Mammograms to review</h1>
<p>{RESEARCH_NOTICE} The most doubtful come first. Dense tissue is red, fatty tissue is outlined in
yellow and the pectoral muscle in blue. All else is blurred, to hide burnt-in names.</p>
"""


def write_review(path: Path, results: Results) -> None:
    with writing(path) as draft, draft.open("w", encoding="utf-8", errors="replace") as page:
        page.write(_HEAD)
        if results.refused:
            page.write(f"<details><summary>Refused: {len(results.refused)}</summary><ul>\n")
            page.writelines(_refusal(results[index]) for index in results.refused)
            page.write("</ul></details><br>\n")
        page.write("<main>\n")
        page.writelines(_figure(results[index]) for index in results.by_doubt())
        page.write("</main>\n</html>\n")


def _refusal(result: Result) -> str:
    return f"<li>{escape(f'{result.entry.file}: {result.refusal}')}</li>\n"


def _figure(result: Result) -> str:
    entry, scores, standing = result.entry, result.scores, result.standing
    assert scores and standing
    overlay = entry.relative(entry.overlay)
    picture = f'<a href="{overlay}"><img src="{overlay}" alt="Overlay" loading="lazy"></a>'
    names = filter(None, [f"Woman {standing.woman}", scores.origin.date, scores.origin.position])
    heading = f"{', '.join(names)}: {scores.pmd_percent:.1f} %"
    warnings = dict.fromkeys(filter(None, [*scores.origin.exclusions, standing.left_out_because]))
    others = " ".join(flag for flag in scores.flags if flag not in warnings)
    return (
        f"<figure>{picture if entry.overlay.exists() else ''}<figcaption>"
        f"<b>{escape(heading)}</b>, doubt {standing.doubt:.0f}<br>{escape(str(entry.file))}"
        f"<em>{escape(' '.join(warnings))}</em><small>{escape(others)}</small>"
        "</figcaption></figure>\n"
    )
