"""Each run starts real processes, which takes seconds, so each test asks much of a few runs."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pydicom
import pytest
from PIL import Image

from dicom_files import write_exam
from latent_common.errors import InputError
from latent_common.progress import Monitor
from latent_common.tables import read_table, write_csv
from mammo_risk.analysis import analyze
from mammo_risk.batch import score_files
from mammo_risk.bundled import DENSITY_MODEL
from mammo_risk.cli import main
from mammo_risk.cohort import processes
from mammo_risk.cohort.records import Entry
from mammo_risk.density.model import load_density_model
from mammo_risk.images.labels import read_labels, write_labels
from mammo_risk.images.reading import read_mammogram

# Python runs this as each process starts. It logs the images read, and obeys their names.
SPY = """
import os, sys, time

def spy(event, arguments):
    if event == "open" and "PIL" in sys._getframe(1).f_code.co_filename:
        name = os.path.basename(str(arguments[0]))
        if name.endswith(".png") and "overlays" not in str(arguments[0]):
            with open(os.path.join(os.path.dirname(__file__), "log"), "a") as log:
                print(name, os.getppid(), file=log)
            if name == "poison.png":
                os._exit(139)
            while os.path.exists(str(arguments[0]) + ".hold"):
                time.sleep(0.02)

sys.addaudithook(spy)
"""


@pytest.fixture
def reads(tmp_path, monkeypatch):
    """Gives the name of each picture that a scoring process has opened, with its parent's id."""
    (folder := tmp_path / ".spy").mkdir()
    (folder / "sitecustomize.py").write_text(SPY)
    (folder / "log").touch()
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    return lambda: [tuple(line.split()) for line in (folder / "log").read_text().splitlines()]


@pytest.fixture
def start():
    started = []

    def start(*arguments):
        started.append(subprocess.Popen([sys.executable, *map(str, arguments)]))
        return started[-1]

    yield start
    for process in started:
        kill_tree(process)


def kill_tree(process):
    children = psutil.Process(process.pid).children(True) if process.poll() is None else []
    for each in [process, *children]:
        each.kill()
    process.wait()


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def copies(folder, source, count):
    folder.mkdir()
    return [Path(shutil.copy(source, folder / f"{index}.png")) for index in range(count)]


def rows_of(path):
    columns = read_table(path).columns
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


@pytest.fixture(scope="module")
def clinic(tmp_path_factory, exam):
    """A woman with a prior, another with her id and an implant, a picture and a torn file."""
    folder = tmp_path_factory.mktemp("clinic")
    write_exam(folder / "a-now", exam)
    write_exam(folder / "b-prior", exam, date="20220301", views=["LCC"], ViewPosition="MLO")
    implant = {"PatientName": "Roe^Ann", "BreastImplantPresent": "YES"}
    write_exam(folder / "c-other", exam, views=["LCC"], **implant)
    shutil.copy(exam["RCC"], folder / "d é<script>.png")
    (folder / "e.png").write_bytes(b"torn")
    assert main(["score", str(folder), "--out", str(folder / "out"), "--jobs", "2"]) == 1
    return folder


def test_each_file_gets_a_row_and_its_own_labels(clinic):
    rows = rows_of(clinic / "out" / "scores.csv")
    assert [row["status"] for row in rows] == ["ok"] * 7 + ["refused"]
    assert "damaged" in rows[7]["message"]
    assert len({row["labels"] for row in rows[:7]}) == 7, "three of them are named IM0.dcm"
    for row in rows[:7]:
        expected = analyze(read_mammogram(row["file"]))
        labels = read_labels(clinic / "out" / row["labels"], expected.labels.shape)
        assert (labels == expected.labels).mean() > 0.9999
        assert float(row["pmd_percent"]) == pytest.approx(expected.scores.pmd_percent, abs=0.02)
    assert [bool(row["dense_cm2"]) for row in rows[5:7]] == [True, False]


def test_the_table_by_woman(clinic):
    lcc, lmlo, rcc, rmlo = read_table(clinic / "out" / "scores.csv").numbers("pmd_percent")[:4]
    prior, now, other, picture = rows = rows_of(clinic / "out" / "women.csv")
    assert [row["woman"] for row in rows] == ["1", "1", "2", "3"]
    assert (prior["date"], now["prior_date"]) == ("2022-03-01", "2022-03-01")
    assert float(now["pmd_percent"]) == pytest.approx((lcc + lmlo + rcc + rmlo) / 4, abs=0.02)
    assert float(now["asymmetry_points"]) == pytest.approx((lcc + lmlo - rcc - rmlo) / 2, abs=0.02)
    assert float(now["change_points"]) == pytest.approx(lmlo - lcc, abs=0.02)
    assert (other["pmd_percent"], picture["views"]) == ("", "RCC")
    assert "implant" in other["message"]


def test_the_review_page_is_sorted_by_doubt(clinic):
    page = (clinic / "out" / "review.html").read_text(encoding="utf-8")
    rows = {row["overlay"]: row for row in rows_of(clinic / "out" / "scores.csv")[:7]}
    shown = [rows[source] for source in re.findall(r'<img src="(.*?)"', page)]
    assert shown == sorted(rows.values(), key=lambda row: -float(row["doubt"]))
    assert "implant" in shown[0]["message"]
    assert "é&lt;script&gt;" in page
    assert "damaged" in page


def test_no_output_holds_a_name_or_a_birth_date(clinic, exam):
    for path in filter(Path.is_file, (clinic / "out").rglob("*")):
        assert not re.search(rb"ller\^|Roe\^|1961-?04", path.read_bytes()), path
    lettering = np.s_[:300, 380:]
    overlay = Image.open(clinic / "out" / rows_of(clinic / "out" / "scores.csv")[0]["overlay"])
    steps = [
        np.abs(np.diff(np.asarray(picture.convert("L"), int)[lettering])).max()
        for picture in (Image.open(exam["LCC"]), overlay)
    ]
    assert steps[0] > 60
    assert steps[1] < 10


def test_names_and_dicom_results_when_asked_for(tmp_path, exam):
    files = write_exam(tmp_path, exam, views=["LCC", "RCC"])
    picture = shutil.copy(exam["RMLO"], tmp_path)

    def run():
        summary = score_files([tmp_path], tmp_path / "out", dicom=True, identify=True, jobs=1)
        assert (summary.images, summary.scored) == (3, 3), "no output is taken for an input"
        assert [line.startswith(picture) for line in summary.refused] == [True]
        return sorted((tmp_path / "out" / "dicom-results").iterdir())

    first = run()
    assert [path.name[:3] for path in first] == ["LCC", "RCC", "rep"]
    woman = rows_of(tmp_path / "out" / "women.csv")[1]
    assert (woman["patient_name"], woman["birth_date"]) == ("Müller^Zoë", "1961-04-12")

    path = Entry(files["LCC"], tmp_path / "out").labels
    edited = read_labels(path, read_mammogram(files["LCC"]).pixels.shape)
    edited[:400] = edited[:400].clip(0, 1)
    write_labels(path, edited, files["LCC"])
    second = run()
    assert (len(second), set(first) & set(second)) == (3, set())
    segmentation = pydicom.dcmread(second[0])
    assert np.array_equal(segmentation.pixel_array[1], edited == 2)
    assert segmentation.SegmentSequence[1].SegmentAlgorithmType == "SEMIAUTOMATIC"
    assert run() == second


def test_pictures_are_one_womans_only_on_the_users_word(tmp_path, exam):
    files = copies(tmp_path / "in", exam["LCC"], 3)
    listed = zip(files, ("X", "X", "y"), "LRL", strict=True)
    write_csv(
        cases := tmp_path / "t.csv", [{"image": f, "subject": s, "side": at} for f, s, at in listed]
    )

    def views(**options):
        summary = score_files([tmp_path / "in"], tmp_path / "out", jobs=1, **options)
        return read_table(summary.women).text("views")

    assert views() == ["LCC"] * 3
    assert views(folder_per_woman=True) == ["LCC"]
    assert views(table=cases) == ["LCC RCC", "LCC"]
    assert read_table(tmp_path / "out" / "women.csv").text("patient_id") == ["X", "y"]


def test_edited_labels_are_kept_even_when_their_record_is_lost(tmp_path):
    entry = Entry(tmp_path / "a.png", tmp_path)
    entry.labels.parent.mkdir()
    entry.labels.write_text("an hour's work")
    entry.clear()
    assert [path.read_text() for path in entry.labels.parent.iterdir()] == ["an hour's work"]


def test_the_overlays_of_another_run_are_not_images(tmp_path, clinic):
    with pytest.raises(InputError, match="No image files"):
        score_files([clinic / "out"], tmp_path)


def test_a_file_that_kills_its_process_costs_one_row(tmp_path, exam, reads):
    first, last = copies(tmp_path / "in", exam["LCC"], 2)
    poison = shutil.copy(first, tmp_path / "poison.png")
    rows = rows_of(score_files([first, poison, last], tmp_path / "out", jobs=2).scores)
    assert [row["status"] for row in rows] == ["ok", "refused", "ok"]
    assert "crashed" in rows[1]["message"]


def test_a_killed_run_resumes_and_reuses_only_what_still_holds(tmp_path, exam, reads, start):
    files, out = copies(tmp_path / "in", exam["LCC"], 4), tmp_path / "out"
    (hold := tmp_path / "in" / "2.png.hold").touch()
    command = "from mammo_risk.cli import main; main()"
    killed = start("-c", command, "score", tmp_path / "in", "--out", out, "--jobs", 1)
    wait_for(lambda: len(reads()) == 3)
    kill_tree(killed)
    hold.unlink()

    def scored_again(*models):
        before = len(reads())
        summary = score_files([tmp_path / "in"], out, *models, jobs=1)
        assert (summary.scored, summary.reused) == (4, 4 - len(reads()) + before)
        return [name for name, _ in reads()[before:]]

    assert scored_again() == ["2.png", "3.png"]
    assert scored_again() == []

    status = files[0].stat()
    files[0].write_bytes(files[0].read_bytes())
    os.utime(files[0], ns=(status.st_atime_ns, status.st_mtime_ns))
    shutil.copy(exam["RMLO"], files[1])
    Entry(files[3], out).overlay.unlink()
    assert scored_again() == ["0.png", "1.png", "3.png"]
    assert read_table(out / "scores.csv").text("view")[1] == "MLO"

    Entry(files[2], out).labels.write_bytes(b"a reader's edit")
    replace(load_density_model(DENSITY_MODEL), dense_from_percent=99).save(tmp_path / "other")
    assert len(scored_again(tmp_path / "other")) == 4
    assert set(read_table(out / "scores.csv").text("dense_estimate")) == {"not dense"}
    agreement = load_density_model(DENSITY_MODEL).dense_agreement
    for table in ("scores.csv", "women.csv"):
        assert set(read_table(out / table).text("dense_agreement")) == {agreement}
    assert [path.read_bytes() for path in out.glob("labels/*edited*")] == [b"a reader's edit"]


def test_a_stop_keeps_what_is_done_and_leaves_no_process(tmp_path, exam):
    copies(tmp_path / "in", exam["LCC"], 30)
    before, seen = psutil.Process().children(), []
    monitor = Monitor(seen.append, lambda: seen[-1].stage != "Scoring" or seen[-1].fraction > 0)
    summary = score_files([tmp_path / "in"], tmp_path / "out", monitor=monitor, jobs=1)
    assert summary.stopped
    assert 0 < summary.scored == len(read_table(summary.scores)) < 30
    assert psutil.Process().children() == before


def test_a_fault_of_the_run_ends_it(tmp_path, exam):
    (tmp_path / "cut").write_bytes(DENSITY_MODEL.read_bytes()[:-1000])
    with pytest.raises(InputError, match="damaged or incomplete"):
        score_files([exam["LCC"]], tmp_path / "out", tmp_path / "cut")
    with pytest.raises(InputError, match="Cannot write"):
        score_files([exam["LCC"]], tmp_path / "cut" / "out")


def test_memory_holds_little_for_each_image(tmp_path, clinic, monkeypatch):
    """With the processes replaced by a copy of one real record."""
    record = Entry(clinic / "a-now" / "IM0.dcm", clinic / "out").record()

    def copy_record(task, arguments):
        origin = replace(record.scores.origin, patient=arguments["file"].stem[:-1])
        scores = replace(record.scores, origin=origin)
        Entry(arguments["file"], arguments["out"]).save(replace(record, scores=scores))

    def peak_bytes(count):
        tracemalloc.start()
        files = (tmp_path / f"{index}.png" for index in range(count))
        assert score_files(files, tmp_path / str(count), jobs=1).scored == count
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    monkeypatch.setattr(processes, "run_apart", copy_record)
    monkeypatch.setattr(processes, "_MOST_PENDING", 10)
    peak_bytes(1)
    assert peak_bytes(400) - peak_bytes(100) < 300 * 1500


def test_a_dask_cluster_finishes_when_a_worker_is_killed(tmp_path, exam, reads, start):
    distributed = pytest.importorskip("distributed")
    files = copies(tmp_path / "in", exam["LCC"], 8)
    (hold := tmp_path / "in" / "4.png.hold").touch()
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, scheduler_port=0, **local) as cluster:
        address = cluster.scheduler_address
        options = "--nthreads 1 --no-nanny --no-dashboard --host 127.0.0.1"
        options += " --dashboard-address 127.0.0.1:0 --local-directory"
        command = ("-m", "distributed.cli.dask_worker", address, *options.split(), tmp_path)
        workers = {str(worker.pid): worker for worker in (start(*command), start(*command))}
        wait_for(lambda: len(cluster.scheduler.workers) == 2)
        command = "import sys; from mammo_risk.cli import main; sys.exit(main())"
        run = start(
            "-c", command, "score", *files, "--out", tmp_path / "out", "--scheduler", address
        )
        kill_tree(workers.pop(wait_for(lambda: dict(reads()).get("4.png"))))
        hold.unlink()
        assert run.wait(120) == 0
        (survivor,) = workers.values()
        assert not psutil.Process(survivor.pid).children()
    assert sorted(name for name, _ in reads()) == sorted([file.name for file in files] + ["4.png"])
    assert dict(reads())["4.png"] == str(survivor.pid)
    expected = analyze(read_mammogram(exam["LCC"])).scores.pmd_percent
    found = read_table(tmp_path / "out" / "scores.csv").numbers("pmd_percent")
    assert found == pytest.approx([expected] * 8, abs=0.02)


def test_a_scheduler_that_does_not_answer(tmp_path, exam, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(processes, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as unlistened, pytest.raises(InputError, match="No Dask scheduler"):
        unlistened.bind(("127.0.0.1", 0))
        score_files([exam["LCC"]], tmp_path, scheduler=f"127.0.0.1:{unlistened.getsockname()[1]}")


def test_the_report_of_one_woman(tmp_path, clinic, exam, capsys):
    def report(*inputs):
        return main(["report", *map(str, inputs), "--out", str(tmp_path / "r.html")])

    assert report(clinic / "a-now", clinic / "c-other") == 2
    assert "one patient" in capsys.readouterr().err
    assert report(exam["RCC"], clinic / "d é<script>.png") == 2
    assert not (tmp_path / "r.html").exists()
    assert report(clinic / "a-now", clinic / "b-prior", clinic / "e.png") == 1
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    now = rows_of(clinic / "out" / "women.csv")[1]
    shown = re.search(r"([\d.]+) %, from 4 views", page)[1]
    assert float(shown) == pytest.approx(float(now["pmd_percent"]), abs=0.07)
    assert "2022-03-01" in page
