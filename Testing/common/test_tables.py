import csv
import math

import openpyxl
import pytest

from latent_common.errors import InputError
from latent_common.tables import Table, read_table, write_csv

CLEAN = "id,age,site\n007,74.5,Zürich\n012,,Genève\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN, "utf-8-sig"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        ("id;age;site\r\n007;74,5;Zürich\r\n012;N/A;Genève\r\n", "utf-8"),
        ("Our cohort,,\n\nid, age ,site\n007,74.5,Zürich\n,,\n012,n/a,Genève\n", "utf-8"),
    ],
)
def test_tables_as_people_save_them_read_alike(tmp_path, text, encoding):
    (tmp_path / "t.csv").write_bytes(text.encode(encoding))
    table = read_table(tmp_path / "t.csv")
    assert table.text("ID") == ["007", "012"]
    assert table.text("site") == ["Zürich", "Genève"]
    assert table.numbers("age") == pytest.approx([74.5, math.nan], nan_ok=True)
    assert table.numbers("site") is None


def test_grouped_thousands():
    cells = ["1,080.5", "1.080,5", "1\N{NO-BREAK SPACE}080,5", "1,080,500", "1.080"]
    assert Table("t", {"v": cells}).numbers("v") == [1080.5, 1080.5, 1080.5, 1080500, 1.08]


def test_workbook(tmp_path):
    workbook = openpyxl.Workbook()
    for row in (["id", "age"], ["007", 74.5], ["012", None]):
        workbook.active.append(row)
    workbook.save(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx").columns == {"id": ["007", "012"], "age": ["74.5", ""]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,age\n", "no rows"),
        ("id,age,age\n1,2,3\n", "2 columns named 'age'"),
        ("id,age\na,1\nb,74,5\nc,2\n", "starts 'b' has more cells"),
        ('id,age\na,"1,234"\n', "decimals or thousands"),
        ("id,age\na,90+\n" + "".join(f"b,{n}\n" for n in range(20)), r"'90\+' among numbers"),
    ],
)
def test_an_ambiguous_table_names_the_cause(tmp_path, text, cause):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_table(tmp_path / "t.csv").numbers("age")


def test_written_text_is_never_a_formula(tmp_path):
    write_csv(tmp_path / "t.csv", [{"file": "=cmd()", "z": -1.5, "none": None}])
    assert list(csv.reader((tmp_path / "t.csv").read_text().splitlines()))[1] == [
        "'=cmd()",
        "-1.5",
        "",
    ]
