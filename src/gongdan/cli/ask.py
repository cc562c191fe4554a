from typer import Typer

from gongdan.cli import options
from gongdan.cli.output import one_line, show
from gongdan.cli.queries import filters, query_column
from gongdan.cli.search import describe

app = Typer()


@app.command()
def ask(
    base: options.Base,
    query: options.QueryText = None,
    queries: options.Queries = None,
    output: options.QueriesOutput = None,
    where: options.Where = None,
    text: options.Texts = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Give the stored answer to a question that was asked before, or say that there is none."""
    from gongdan.cases.case_base import CaseBase
    from gongdan.cases.query_tables import ask_table

    source = query_column(base, query, queries, output, text, sheet, encoding)
    with CaseBase.open(base) as cases:
        if source and output:
            counts = ask_table(cases, source, output, filters(where))
            line = (
                f"Answered {counts['answered']:,} of {counts['questions']:,} questions in {output}"
            )
            return show(as_json, counts, [line])
        reply = cases.ask(query or "", where=filters(where))
    if reply.hit:
        origin = one_line(f"From [{reply.case_id}] {reply.hit.text}  (score {reply.score:.2f})")
        lines = [*map(one_line, reply.hit.answer.splitlines()), origin]
    else:
        nearest = " The nearest cases:" if reply.suggestions else ""
        lines = [f"No answer ({reply.reason}).{nearest}", *describe(reply.suggestions)]
    return show(as_json, reply.as_dict(), lines)
