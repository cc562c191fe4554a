import datetime
import re
from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from gongdan.cli import options
from gongdan.cli.output import one_line, show
from gongdan.errors import InputError

_SECONDS = {"m": 60, "min": 60, "分钟": 60, "h": 3600, "小时": 3600, "d": 86400, "天": 86400}


app = Typer()


@app.command()
def dedupe(
    table: options.TableFile,
    output: options.OutputTable,
    text: options.Texts = None,
    matcher: options.MatcherFolder = None,
    within: Annotated[
        list[str] | None, Option(metavar="COL", help="Group only rows that agree in this column.")
    ] = None,
    date: Annotated[str | None, Option(metavar="COL", help="The rows' times.")] = None,
    window: Annotated[str | None, Option(help="The longest a group spans: 30m, 6h, 2d.")] = None,
    threshold: Annotated[float | None, Option(help="From 0 to 1; lower groups more.")] = None,
    candidates: Annotated[
        Path | None, Option(metavar="TABLE", help="Also write similar pairs here, to be labelled.")
    ] = None,
    finder: Annotated[str, Option(help="index or simhash, for --candidates.")] = "index",
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Add group and group_size to every row; group 1 is the largest set of repeats."""
    from gongdan.hotspots.candidate_pairs import candidate_pairs
    from gongdan.hotspots.repeats import find_repeats, largest_groups
    from gongdan.tables import roles
    from gongdan.tables.cells import plain
    from gongdan.tables.columns import choose, named
    from gongdan.tables.reader import read_table
    from gongdan.tables.writer import check_output, with_added, write_table

    for path in filter(None, (output, candidates)):
        check_output(path, table, matcher)
    if candidates and candidates.resolve() == output.resolve():
        raise InputError("--candidates and -o name the same file. Give each its own.")
    source = read_table(table, sheet=sheet, encoding=encoding, wanted=(text or []) + (within or []))
    column, blocking = (
        choose(source, roles.TEXT, text, besides=within or ()),
        named(source, within or []),
    )
    records = source.load()
    texts, values = column.texts(records), blocking.values(records)
    blocks = [tuple(map(plain, cells)) for cells in values]
    pairs = candidate_pairs(texts, blocks, finder) if candidates else []
    groups = find_repeats(
        texts,
        within=blocks,
        times=named(source, [date]).times(records) if date else None,
        window=_duration(window) if window else None,
        matcher=matcher,
        threshold=threshold,
    ).tolist()
    sizes = Counter(groups)
    rows = ([*cells, g, sizes[g]] for (_, cells), g in zip(records, groups, strict=True))
    write_table(output, with_added(source.columns, ["group", "group_size"]), rows)

    repeated, largest = sum(size > 1 for size in sizes.values()), largest_groups(texts, groups)
    lines = [f"Wrote {len(groups):,} rows to {output}; {repeated:,} groups have repeats."]
    lines += [one_line("  group {group}: {size} x {text:.60}".format(**one)) for one in largest]
    if candidates:
        listed = ([texts[a], texts[b], "", round(score, 4), *values[a]] for a, b, score in pairs)
        write_table(candidates, ["text1", "text2", "label", "overlap", *blocking.names], listed)
        lines.append(f"Wrote {len(pairs):,} pairs to label to {candidates}")
    show(as_json, {"rows": len(groups), "groups": len(sizes), "largest": largest}, lines)


def _duration(window: str) -> datetime.timedelta:
    found = re.fullmatch(r"(\d{1,6}(?:\.\d+)?)\s*(\D+)", window.strip().lower())
    if not found or found[2] not in _SECONDS:
        raise InputError(f"Write --window as a number with m, h or d, such as 6h, not '{window}'.")
    return datetime.timedelta(seconds=float(found[1]) * _SECONDS[found[2]])
