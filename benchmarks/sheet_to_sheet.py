"""`gongdan classify` from .xlsx to .xlsx, beside a script of calamine, fastText and XlsxWriter."""

import datetime
import random
import statistics
import sys
import tempfile
from pathlib import Path

import xlsxwriter
from fasttext_peer import FastText
from harness import GONGDAN, arguments, columns, compile_package, show, timed

_BUCKETS = 100_000  # fastText's default makes a model of 800 MB, which takes a second to load
# The peer streams its output, checks no cell and gives no reasons.
PEER = """
import sys, fasttext_pybind, xlsxwriter
from python_calamine import CalamineWorkbook
header, *rows = CalamineWorkbook.from_path(sys.argv[2]).get_sheet_by_index(0).to_python()
model = fasttext_pybind.fasttext()
model.loadModel(sys.argv[1])
texts = [" ".join(row[1].replace("\\n", " ")) + "\\n" for row in rows]
labels, scores = model.multilinePredict(texts, 1, 0.0, "strict")
options = {"constant_memory": True, "strings_to_urls": False, "strings_to_formulas": False}
with xlsxwriter.Workbook(sys.argv[3], {**options, "default_date_format": "yyyy-mm-dd"}) as book:
    sheet = book.add_worksheet()
    sheet.write_row(0, 0, [*header, "predicted", "confidence", "needs_review"])
    for number, (row, (label,), (score,)) in enumerate(zip(rows, labels, scores), 1):
        sheet.write_row(number, 0, [*row, label[9:], float(score), bool(score < 0.9)])
"""


def write_tickets(path: Path, texts: list[str], count: int) -> None:
    """An export with a code, the text and a time. Past the test texts, halves of two are joined."""
    rng, start = random.Random(0), datetime.datetime(2024, 1, 1)
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd hh:mm:ss"}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["工单编号", "text", "受理时间"])
        for row in range(count):
            a, b = rng.choices(texts, k=2)
            text = texts[row] if row < len(texts) else a[: len(a) // 2] + b[len(b) // 2 :]
            time = start + datetime.timedelta(seconds=rng.randrange(30_000_000))
            sheet.write_row(row + 1, 0, [f"GD{row:08}", text, time])


def measure(folder: Path, work: Path, sizes: list[int], repeats: int) -> None:
    model, peer_model, output = work / folder.name, work / "fasttext.bin", work / "routed.xlsx"
    timed(*GONGDAN, "train", folder / "train.csv", "-o", model)
    FastText(folder, work, bucket=_BUCKETS).model.save_model(str(peer_model))
    for size in sizes:
        sheet = work / f"{size}.xlsx"
        write_tickets(sheet, *columns(folder / "test.csv", "text"), size)
        sides = {
            "gongdan": [*GONGDAN, "classify", model, sheet, "-o", output],
            "script": [sys.executable, "-c", PEER, peer_model, sheet, output],
        }
        runs = [[timed(*line) for line in sides.values()] for _ in range(repeats)]
        for clock in ("seconds", "cpu_seconds"):
            ours, theirs = (statistics.median(run[side][clock] for run in runs) for side in (0, 1))
            title = f"{folder.name}, {size} rows, {clock}"
            show(title, gongdan=ours, script=theirs, ratio=theirs / ours)


if __name__ == "__main__":
    parser = arguments(__doc__, ["support-intents"])
    parser.add_argument("--rows", type=int, nargs="+", default=[300, 100_000])
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    compile_package()
    for name in args.sets:
        with tempfile.TemporaryDirectory() as scratch:
            measure(args.data / name, Path(scratch), args.rows, args.repeats)
