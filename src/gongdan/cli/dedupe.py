"""The `dedupe` command."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from gongdan.cli import options
from gongdan.cli.output import one_line, say, show
from gongdan.errors import InputError

app = Typer()


@app.command(help=say("cli_dedupe.help"))
def dedupe(
    table: options.TableFile,
    output: options.OutputTable,
    text: options.Texts = None,
    matcher: options.MatcherFolder = None,
    within: Annotated[
        list[str] | None, Option(metavar="COL", help=say("cli_dedupe.within"))
    ] = None,
    date: Annotated[str | None, Option(metavar="COL", help=say("cli_dedupe.date"))] = None,
    window: Annotated[str | None, Option(help=say("cli_dedupe.window"))] = None,
    threshold: Annotated[float | None, Option(help=say("cli_dedupe.threshold"))] = None,
    candidates: Annotated[
        Path | None, Option(metavar="TABLE", help=say("cli_dedupe.candidates"))
    ] = None,
    finder: Annotated[str, Option(help=say("cli_dedupe.finder"))] = "index",
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Add group and group_size to every row; group 1 is the largest set of repeats."""
    from gongdan.hotspots.candidate_pairs import candidate_pairs
    from gongdan.hotspots.repeats import find_repeats, largest_groups, time_window
    from gongdan.tables import roles
    from gongdan.tables.cells import plain
    from gongdan.tables.columns import choose, named
    from gongdan.tables.reader import read_table
    from gongdan.tables.writer import check_output, with_added, write_table

    for path in filter(None, (output, candidates)):
        check_output(path, table, matcher)
    if candidates and candidates.resolve() == output.resolve():
        raise InputError("cli_dedupe.same_file")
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
        window=time_window(window) if window else None,
        matcher=matcher,
        threshold=threshold,
    ).tolist()
    sizes = Counter(groups)
    rows = ([*cells, g, sizes[g]] for (_, cells), g in zip(records, groups, strict=True))
    write_table(output, with_added(source.columns, ["group", "group_size"]), rows)

    repeated, largest = sum(size > 1 for size in sizes.values()), largest_groups(texts, groups)
    lines = [say("cli_dedupe.wrote", rows=len(groups), path=output, groups=repeated)]
    lines += [
        one_line(say("cli_dedupe.group", **one | {"text": one["text"][:60]})) for one in largest
    ]
    if candidates:
        listed = ([texts[a], texts[b], "", round(score, 4), *values[a]] for a, b, score in pairs)
        write_table(candidates, ["text1", "text2", "label", "overlap", *blocking.names], listed)
        lines.append(say("cli_dedupe.wrote_pairs", pairs=len(pairs), path=candidates))
    show(as_json, {"rows": len(groups), "groups": len(sizes), "largest": largest}, lines)
