"""Hot issues on a desk of a million tickets, which desk_scale.py leaves in --work. Linux only."""

import datetime
import resource
import shutil
import tempfile
import time
from functools import partial
from pathlib import Path

from harness import arguments, best_seconds, show

from gongdan import Desk
from gongdan.desk.issues.day_span import DaySpan
from gongdan.desk.issues.issue_ranking import rank_issues, write_issue_report

LAST_DAY = datetime.date(2024, 10, 27)  # of those tickets


def cpu_seconds(work: partial) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    parser = arguments(__doc__, [])
    parser.add_argument("--days", type=int, default=7, help="400 holds all, and takes minutes")
    given = parser.parse_args()
    work = given.work / "desk"
    with tempfile.TemporaryDirectory(dir=work) as folder:
        records = shutil.copy(work / "1000000.db", folder)
        with Desk(classifier=work / "model", corrections=records) as desk:
            issues = desk.hotspots
            span = DaySpan.ending(LAST_DAY, given.days)
            job = desk, Path(folder), lambda **_: None, str(span)
            first, again = (cpu_seconds(partial(rank_issues, *job)) for _ in range(2))
            report = cpu_seconds(partial(write_issue_report, *job, "html", "zh"))
            ranking = issues.ranking(span)
            top = ranking["issues"][0]
            index = cpu_seconds(partial(issues.join, top["examples"][0]))
            show(f"{span}, {ranking['tickets']:,} tickets, CPU seconds", first=first, again=again)
            memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
            show("CPU seconds", report=report, first_join=index, megabytes=memory)
            calls = {
                "periods": issues.spans,
                "ranking": partial(issues.ranking, span),
                "tickets": partial(issues.tickets, top["id"], span),
                "join": partial(issues.join, "小区楼下的烧烤店油烟太大"),
                "rename": partial(issues.editor.rename, top["id"], "改名"),
            }
            show("milliseconds", **{n: 1000 * best_seconds(call) for n, call in calls.items()})


if __name__ == "__main__":
    main()
