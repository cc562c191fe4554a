import os
import re
import shutil
import subprocess

import numpy as np
import pytest

from gongdan.report.evaluation import Evaluation

# Runs beside the report, which allows no script of its own, and measures what was laid out.
PROBE = """<iframe src="report.html" width="1280" height="900" onload="
  const page = this.contentDocument, matrix = page.querySelector('.matrix svg');
  const frame = matrix.getBoundingClientRect();
  const names = [...matrix.querySelectorAll('g > text')].map(t => t.getBoundingClientRect());
  document.title = [
    names.length,
    names.filter(box => box.left < frame.left || box.height < 8).length,
    page.documentElement.scrollWidth - page.documentElement.clientWidth,
  ].join(' ');
"></iframe>"""


@pytest.mark.browser
def test_a_report_of_118_classes_fits_the_window_with_whole_names(tmp_path):
    labels = [f"客户咨询第{number}类业务的办理时间" for number in range(118)]
    predicted = labels + labels[1:] + labels[:1]
    evaluation = Evaluation(
        ["很长的工单" * 200] * 236, labels * 2, predicted, np.linspace(1, 0, 236)
    )
    evaluation.write_report(tmp_path / "report.html")
    (tmp_path / "probe.html").write_text(PROBE, encoding="utf-8")
    flags = ["headless", "dump-dom", "no-first-run", "allow-file-access-from-files"]
    switched_off = ("gpu", "quic", "background-networking", "component-update", "sync")
    flags += [f"disable-{feature}" for feature in switched_off]
    flags += [f"user-data-dir={tmp_path / 'profile'}"]
    flags += ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [
        shutil.which("chromium"),
        *(f"--{flag}" for flag in flags),
        (tmp_path / "probe.html").as_uri(),
    ]
    page = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout
    names, clipped, overflow = map(int, re.search(rb"<title>(.*)</title>", page)[1].split())
    assert (names, clipped, overflow) == (118, 0, 0)
