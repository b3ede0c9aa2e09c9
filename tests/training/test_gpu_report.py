"""`make gpu-report`, on a CPU."""

import os
import sys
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
    plain = gpu_report.parts(on_gpu=False)[0]
    assert gpu_report.write_report([plain._replace(seconds=600)], Path("report.json"), 600)
    found = read_json(Path("report.json"))["parts"]["plain"][0]["found"]
    assert list(found) == ["LM", "Big", "mRASP2", "PBD-MT"]
    assert set(found["PBD-MT"]["last_losses"]) - set(found["mRASP2"]["last_losses"]) == {
        "encoder_pbd",
        "decoder_pbd",
    }
