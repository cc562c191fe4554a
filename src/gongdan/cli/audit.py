"""The `audit` command."""

from collections import Counter

from typer import Typer

from gongdan.cli import options
from gongdan.cli.output import say, show

app = Typer()


@app.command(help=say("cli_classify.audit"))
def audit(
    table: options.TableFile,
    output: options.OutputTable,
    text: options.Texts = None,
    label: options.Labels = None,
    seed: options.Seed = 0,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """List likely wrong labels, equal texts with different labels, and thin classes."""
    from gongdan.classify.audit import PROBLEMS, find_problems
    from gongdan.classify.ticket_tables import read_tickets
    from gongdan.tables.reader import read_table
    from gongdan.tables.writer import check_output, with_added, write_table

    check_output(output, table)
    source = read_table(table, sheet=sheet, encoding=encoding, wanted=(text or []) + (label or []))
    tickets = read_tickets(source, text, label)
    findings = find_problems(tickets.texts, tickets.labels, seed)
    rows = []
    for found in findings:
        number, cells = tickets.records[found.row]
        rows.append(
            [*cells, number, found.problem, found.suggested, found.confidence, found.detail]
        )
    added = ["row", "problem", "suggested", "confidence", "detail"]
    write_table(output, with_added(source.columns, added), rows)
    counts = dict.fromkeys(PROBLEMS, 0) | Counter(found.problem for found in findings)
    lines = [
        say("cli_classify.wrong_label", rows=counts["wrong_label"]),
        say("cli_classify.conflict", rows=counts["conflict"]),
        say("cli_classify.thin_class", rows=counts["thin_class"]),
    ]
    show(as_json, counts, [*lines, say("cli_classify.wrote", path=output)])
