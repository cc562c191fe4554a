"""The `pick` command."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from gongdan.cli import options
from gongdan.cli.output import say, show

app = Typer()

Labelled = Annotated[list[Path] | None, Option(metavar="TABLE", help=say("cli_pick.labelled"))]


@app.command(help=say("cli_pick.help"))
def pick(
    table: options.TableFile,
    output: options.OutputTable,
    categories: Annotated[Path, Option(metavar="NAMES", help=say("cli_pick.categories"))],
    text: options.Texts = None,
    label: options.Labels = None,
    count: Annotated[int, Option("-k", min=1, max=1000, help=say("cli_pick.count"))] = 25,
    labelled: Labelled = None,
    at_random: Annotated[bool, Option("--random", help=say("cli_pick.random"))] = False,
    precision: options.Precision = 0.95,
    encoder: options.Encoder = None,
    seed: options.Seed = 0,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Write the unlabelled rows that are most worth labelling next."""
    from gongdan.classify.category_lists import read_categories
    from gongdan.classify.labelling import RANDOM, Labelling
    from gongdan.classify.ticket_tables import (
        check_no_labels_lost,
        read_history,
        with_labelled,
        write_picks,
    )
    from gongdan.errors import InputError
    from gongdan.tables.reader import read_table
    from gongdan.tables.writer import check_output

    check_output(output, table, categories, *labelled or [])
    listed = read_categories(categories)
    source = read_table(table, sheet=sheet, encoding=encoding, wanted=(text or []) + (label or []))
    pile = read_history(source, text, label, categories=listed)
    rows = with_labelled(pile, labelled or [], listed)
    check_no_labels_lost(output, rows, listed)
    labelling = Labelling(rows.texts, listed, precision=precision, encoder=encoder, seed=seed)
    share, elsewhere = 1 if at_random else None, range(len(pile.texts), len(rows.texts))
    if not (picks := labelling.pick(rows.labels, rows.drawn, count, elsewhere, share)):
        raise InputError("starting.nothing_left")
    column = write_picks(source, pile, picks, output)
    estimate = labelling.estimate(rows.labels, rows.drawn)
    counts = {"rows": len(picks), "random": sum(one.drawn == RANDOM for one in picks)}
    lines = [line.say(terminal=True) for line in estimate.messages]
    written = say("cli_pick.wrote", path=output, column=column, **counts)
    show(as_json, counts | asdict(estimate), [*lines, written])
