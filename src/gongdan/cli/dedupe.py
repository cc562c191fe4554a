"""The `dedupe` command."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from gongdan.cli import options
from gongdan.cli.output import one_line, say, show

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
    from gongdan.hotspots.repeat_tables import repeats_of_table

    found = repeats_of_table(
        table,
        output,
        text=text or (),
        within=within or (),
        date=date,
        window=window,
        matcher=matcher,
        threshold=threshold,
        candidates=candidates,
        finder=finder,
        sheet=sheet,
        encoding=encoding,
    )
    lines = [say("cli_dedupe.wrote", rows=found.rows, path=output, groups=found.repeated)]
    for group in found.largest:
        lines.append(one_line(say("cli_dedupe.group", **group | {"text": group["text"][:60]})))
    if candidates:
        lines.append(say("cli_dedupe.wrote_pairs", pairs=found.pairs, path=candidates))
    show(as_json, {"rows": found.rows, "groups": found.groups, "largest": found.largest}, lines)
