import shutil

import psutil
import pytest


def start_python(qt, code, environment=None):
    process = qt.QProcess()
    if environment is not None:
        process.setProcessEnvironment(environment)
    process.start(shutil.which("PythonSlicer"), ["-uc", code])
    assert process.waitForStarted(30_000)
    return process


def test_launcher_forwards_streams_environment_and_exit_code(host, qt):
    environment = qt.QProcessEnvironment.systemEnvironment()
    environment.insert("PROBE", "7")
    code = "import os, sys; print(sys.stdin.buffer.read()); sys.exit(int(os.environ['PROBE']))"
    process, ends = start_python(qt, code, environment), []
    process.connect("finished(int,QProcess::ExitStatus)", lambda *args: ends.append(args))
    process.write(b"a")
    process.write(qt.QByteArray(b"\0b"))
    process.closeWriteChannel()
    assert host.wait_until(lambda: ends) == [(7, qt.QProcess.NormalExit)]
    assert process.readAllStandardOutput().data().strip() == rb"b'a\x00b'"


def test_killing_the_launcher_leaves_python_running(qt):
    process = start_python(qt, "import os, time; print(os.getpid()); time.sleep(60)")
    while not process.canReadLine():
        assert process.waitForReadyRead(30_000)
    python = psutil.Process(int(process.readLine().data()))
    try:
        assert python.pid != process.processId()
        process.kill()
        assert process.waitForFinished(30_000)
        assert python.status() != psutil.STATUS_ZOMBIE
    finally:
        python.kill()


def test_a_missing_program_reports_an_error_and_never_finishes(host, qt, tmp_path):
    process, events = qt.QProcess(), []
    process.connect("errorOccurred(QProcess::ProcessError)", events.append)
    process.finished.connect(lambda: events.append("finished"))
    process.start(tmp_path / "absent", [])
    assert host.wait_until(lambda: events) == [qt.QProcess.FailedToStart]


@pytest.mark.parametrize("data", ["text", b"a\0b", bytearray(b"a")])
def test_write_refuses_what_may_not_arrive_whole(qt, data):
    with pytest.raises(ValueError, match="write"):
        qt.QProcess().write(data)
