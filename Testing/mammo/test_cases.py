import pytest

from latent_common.errors import InputError
from mammo_risk.cases import read_cases

CLEAN = "image,subject,side,view,spacing_mm,case\nin/é.png,007,R,MLO,0.2,1\nb.png,012,L,CC,,0\n"


def cases_of(folder, text, encoding="utf-8"):
    (folder / "cases.csv").write_bytes(text.encode(encoding))
    return read_cases([folder / "cases.csv"])


def test_a_list_as_a_spreadsheet_saves_it(tmp_path):
    text = (
        "Our study;;;;\r\nSubject;Image;View;Spacing (mm);Case\r\n"
        "007;in\\é.png;r-mlo;0,2;Yes\r\n;;;;\r\n012;b.png;LCC;N/A;0.0\r\n"
    )
    assert cases_of(tmp_path, text, "cp1252") == cases_of(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("b.png,013", "b.png to two subjects: 012 and 013"),
        ("c.png,013,L,CC,0.1 mm", "It has: 0.2, 0.1 mm"),
        ("Total", "'Total' of cases.csv lacks"),
    ],
)
def test_a_wrong_row_is_named(tmp_path, row, cause):
    with pytest.raises(InputError, match=cause):
        cases_of(tmp_path, CLEAN + row)
