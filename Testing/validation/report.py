"""Tables and contact sheets of validation runs."""

from collections.abc import Iterator, Mapping, Sequence

from PIL import Image


def markdown_table(columns: Mapping[str, Mapping[str, object]]) -> str:
    """A column for each method and a row for each measure."""
    measures = dict.fromkeys(name for column in columns.values() for name in column)
    lines = [["Measure", *columns], ["---"] * (len(columns) + 1)]
    for name in measures:
        lines.append([name, *(f"{c[name]:.3f}" if name in c else "" for c in columns.values())])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def contact_sheets(
    pictures: Sequence[Image.Image], across: int = 12, down: int = 5
) -> Iterator[Image.Image]:
    """Pictures of one height, squeezed to one width."""
    for start in range(0, len(pictures), across * down):
        page = pictures[start : start + across * down]
        width, height = page[0].height * 3 // 5, page[0].height
        sheet = Image.new("RGB", (across * width, -(-len(page) // across) * height))
        for index, picture in enumerate(page):
            row, column = divmod(index, across)
            sheet.paste(picture.resize((width, height)), (column * width, row * height))
        yield sheet
