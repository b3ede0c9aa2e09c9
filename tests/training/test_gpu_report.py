"""`make gpu-report`, on a CPU."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import tiny

from pbdmt.files.versioned import read_json

sys.path.append(str(tiny.ROOT))
from benchmarks import gpu_report


def test_the_report_goes_on_after_a_part_fails_or_hangs_and_keeps_to_its_time():
    def python(code):
        return [sys.executable, "-S", "-c", code]

    parts = [
        gpu_report.Part("crashes", python("1 / 0"), 60),
        gpu_report.Part("hangs", python("import time; time.sleep(600)"), 0.2),
        gpu_report.Part("works", python("""print('{"x": 1}')"""), 60, copies=2),
    ]
    assert not gpu_report.write_report(parts, Path("report.json"), 200)
    found = read_json(Path("report.json"))["parts"]
    assert "ZeroDivisionError" in found["crashes"][0]["output"]
    assert found["hangs"][0]["status"] == "timed out"
    assert found["works"] == [{"status": "ok", "found": {"x": 1}}] * 2
    gpu_report.write_report(parts, Path("report.json"), 0)
    assert read_json(Path("report.json"))["parts"]["works"] == [{"status": "not run"}]


@pytest.mark.slow
def test_the_reports_benchmark_runs_on_a_cpu(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tiny.ROOT), prepend=os.pathsep)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    wanted = [part for part in gpu_report.parts("") if part.name in ("mRASP2", "PBD-MT")]
    assert gpu_report.write_report([p._replace(seconds=600) for p in wanted], Path("report"), 1200)
    plain, taught = (
        set(each["found"]["objectives"]) for (each,) in read_json(Path("report"))["parts"].values()
    )
    assert taught - plain == {"encoder_pbd", "decoder_pbd"}


def test_the_parts_limits_fit_the_reports():
    assert sum(part.seconds for part in gpu_report.parts("")) <= gpu_report.SECONDS


def test_a_missing_package_is_named_in_a_report():
    for package in ("torch", "pytest"):
        Path(f"{package}.py").write_text("import absent_package")
    environment = tiny.environment(PYTHONPATH=f"{Path.cwd()}:{tiny.ROOT}")
    subprocess.run([sys.executable, "-S", "-m", "benchmarks.gpu_report"], env=environment)
    (machine,) = read_json(Path("results/gpu-report.json"))["parts"]["machine"]
    assert "No module named 'absent_package'" in machine["output"]


def test_copies_wait_for_each_other(tmp_path):
    waiting = threading.Thread(target=gpu_report.wait_for_all, args=(tmp_path, 2))
    waiting.start()
    waiting.join(0.1)
    assert waiting.is_alive()
    (tmp_path / "another").touch()
    waiting.join()
