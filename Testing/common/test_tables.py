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
        (CLEAN, "cp1252"),
        (CLEAN.replace("ch", "ch\0"), "utf-8"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        ("id;age;site\r\n007;74,5;Zürich\r\n012;Unknown;Genève\r\n", "utf-8"),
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


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("Dië Bäbô-Baçtôtî;Genève", "utf-8"),
        ("Riga 👩‍🔧 ✅;Genève", "utf-8"),
        ("Müller;Müller", "cp1252"),
        ("São Paulo;Málaga;Århus;Tromsø", "cp1252"),
        ("Москва;Казань;женщина;Возраст", "cp1251"),
        ("東京;大阪;女性;年齢", "cp932"),
        ("서울;부산;여성;나이", "cp949"),
        ("北京;上海;女;男", "utf-8"),
    ],
)
def test_letters_survive(tmp_path, words, encoding):
    rows = "".join(f"{n:03},F,{50 + n},{word}\n" for n, word in enumerate(words.split(";")))
    (tmp_path / "t.csv").write_bytes(f"ID,Sex,Age,Site\n{rows}".encode(encoding))
    table = read_table(tmp_path / "t.csv")
    assert table.text("site") == words.split(";")
    assert bool(table.doubt) == (encoding != "utf-8")


@pytest.mark.parametrize(
    ("word", "encoding"), [("Łódź", "cp1250"), ("Eskişehir", "cp1254"), ("台北", "cp950")]
)
def test_guessed_letters_are_shown_with_the_remedy(tmp_path, caplog, word, encoding):
    (tmp_path / "t.csv").write_bytes(f"id;age;site\n007;74,5;{word}\n".encode(encoding))
    table = read_table(tmp_path / "t.csv")
    assert (table.text("id"), table.numbers("age")) == (["007"], [74.5])
    assert f"guessed, as in '{table.text('site')[0]}'" in table.doubt
    assert caplog.messages == [table.doubt]


@pytest.mark.parametrize("cells", ["61 90+ 72", "0 0.5 1 n.d. n.d.", "0 1 1 0 x", "28 30 29 <5 <5"])
def test_a_stray_word_among_few_numbers_is_named(cells):
    with pytest.raises(InputError, match="among numbers"):
        Table("t", {"v": cells.split()}).numbers("v")


@pytest.mark.parametrize("cells", ["1 2 2 3a 3b 4", "F M F 0"])
def test_classes_may_mix_digits_and_words(cells):
    assert Table("t", {"v": cells.split()}).numbers("v") is None


def test_grouped_thousands():
    cells = ["1,080.5", "1.080,5", "1\N{NO-BREAK SPACE}080,5", "1,080,500", "1.080"]
    assert Table("t", {"v": cells}).numbers("v") == [1080.5, 1080.5, 1080.5, 1080500, 1.08]


def test_workbook(tmp_path):
    workbook = openpyxl.Workbook()
    for row in (["id", "age"], ["007", 74.5], ["012", None]):
        workbook.active.append(row)
    workbook.active.cell(1_000_000, 200).number_format = "0.0"
    workbook.create_sheet("lists", 0).sheet_state = "hidden"
    workbook.save(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx").columns == {"id": ["007", "012"], "age": ["74.5", ""]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,age\n", "no rows"),
        ("id,age,age\n1,2,3\n", "2 columns named 'age'"),
        ("id,age\na,1\nb,74,5\nc,2\n", "starts 'b' has more cells"),
        ('id,age\na,"1,234"\n', "decimals or thousands"),
        ("id,age\na,90+\nb,61\nc,72\n", r"'90\+' among numbers"),
    ],
)
def test_an_ambiguous_table_names_the_cause(tmp_path, text, cause):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_table(tmp_path / "t.csv").numbers("age")


@pytest.mark.parametrize("name", ["t.xlsx", "t.xls"])
def test_what_is_no_table_says_how_to_save_one(tmp_path, exam, name):
    (tmp_path / name).write_bytes(exam["LCC"].read_bytes()[:9999])
    with pytest.raises(InputError, match="Save it as xlsx"):
        read_table(tmp_path / name)


def test_written_text_is_never_a_formula(tmp_path):
    write_csv(tmp_path / "t.csv", [{"file": "=cmd()", "z": -1.5, "none": None}])
    assert list(csv.reader((tmp_path / "t.csv").read_text().splitlines()))[1] == [
        "'=cmd()",
        "-1.5",
        "",
    ]
