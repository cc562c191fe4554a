"""The `ask` command."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer

from gongdan.cli import options
from gongdan.cli.output import one_line, say, show
from gongdan.cli.queries import filters, query_column

if TYPE_CHECKING:
    from gongdan.cases.replies import Reply

AskPrecision = Annotated[
    float | None,
    Option(help=say("cli_ask.precision"), show_default=say("cli_ask.precision_default")),
]

app = Typer()


@app.command(help=say("cli_ask.help"))
def ask(
    base: options.Base,
    query: options.QueryText = None,
    queries: options.Queries = None,
    output: options.QueriesOutput = None,
    where: options.Where = None,
    precision: AskPrecision = None,
    text: options.Texts = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Answer one question, or every row of a table."""
    from gongdan.cases.case_base import CaseBase
    from gongdan.cases.query_tables import ask_table

    source = query_column(base, query, queries, output, text, sheet, encoding)
    with CaseBase.open(base) as cases:
        if source and output:
            counts = ask_table(cases, source, output, filters(where), precision)
            lines = [say("cli_ask.answered", path=output, **counts)]
            return show(as_json, counts, lines + expected(cases.outlook(precision)))
        reply = cases.ask(query or "", where=filters(where), precision=precision)
        notes = expected(cases.outlook(precision)) if precision else []
    return show(as_json, reply.as_dict(), [*_described(reply), *notes])


def expected(outlook: Mapping[str, Any]) -> list[str]:
    """A line on what the base's rehearsal showed."""
    if outlook["precision"]:
        return [say("cli_ask.rehearsed", **outlook)]
    if outlook["learned_from"]:
        return [say("cli_ask.unreached", **outlook)]
    return [] if outlook["has_matcher"] else [say("cli_ask.unrehearsed")]


def _described(reply: "Reply") -> Iterator[str]:
    shown = reply.as_dict()
    if reply.answered:
        yield from map(one_line, shown["answer"].splitlines())
        yield one_line(
            say("cli_ask.origin", id=reply.case_id, text=shown["matched"], score=reply.score)
        )
        if reply.masked:
            yield one_line(say("cli_ask.masked", id=reply.case_id))
        return
    yield say("cli_ask.no_answer", reason=reply.message)
    if reply.suggestions:
        yield say("cli_ask.did_you_mean")
    for rank, hit in enumerate(shown["suggestions"], 1):
        yield one_line(f"{rank}. [{hit['id']}] {hit['text']}")
        if hit["answer"]:
            yield one_line(say("cli_search.answer", answer=hit["answer"]))
