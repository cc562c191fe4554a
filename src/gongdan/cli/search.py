"""The `search` command."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from gongdan.cli import options
from gongdan.cli.engine import Chosen, EngineName, Workers, started
from gongdan.cli.output import one_line, say, show
from gongdan.cli.queries import filters, query_column

if TYPE_CHECKING:
    from gongdan.cases.hits import Hit


app = Typer()


@app.command(help=say("cli_search.help"))
def search(
    base: options.Base,
    query: options.QueryText = None,
    queries: options.Queries = None,
    output: options.QueriesOutput = None,
    k: Annotated[int, Option("-k", help=say("cli_search.k"))] = 10,
    where: options.Where = None,
    method: Annotated[str | None, Option(help=say("cli_search.method"))] = None,
    weak: Annotated[bool, Option("--weak", help=say("cli_search.weak"))] = False,
    text: options.Texts = None,
    engine: Chosen = EngineName.LOCAL,
    workers: Workers = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Search for one text, or for every row of a table."""
    import logging

    from gongdan.cases.case_base import CaseBase
    from gongdan.cases.query_tables import search_table

    source = query_column(base, query, queries, output, text, sheet, encoding)
    with CaseBase.open(base) as cases:
        if source and output:
            with started(engine, workers) as running:
                counts = search_table(
                    cases, source, output, k, filters(where), method, running, weak
                )
            return show(as_json, counts, [say("cli_search.wrote", path=output, **counts)])
        hits = cases.search(query or "", k, where=filters(where), method=method, weak=weak)
    nothing = say("cli_search.nothing_passes") if where else say("cases.nothing_relevant")
    if as_json and not hits:
        logging.getLogger(__name__).info(nothing)
    ranked = [{"rank": rank, **hit.as_dict()} for rank, hit in enumerate(hits, 1)]
    return show(as_json, ranked, map(one_line, _described(hits)) if hits else [nothing])


def _described(hits: Sequence["Hit"]) -> Iterator[str]:
    for rank, hit in enumerate(hits, 1):
        yield say("cli_search.hit", rank=rank, id=hit.id, text=hit.text, score=hit.score)
        if hit.answer:
            yield say("cli_search.answer", answer=hit.answer)
        if phrases := hit.phrases:
            yield say("cli_search.matched", phrases="; ".join(phrases))
        if hit.mark is not None:
            yield say("cli_search.marked_right") if hit.mark else say("cli_search.marked_wrong")
        if "aligned" in (parts := hit.explanation):
            aligned = ", ".join(f"{a}~{b} {alike:.2f}" for a, b, alike in parts["aligned"])
            yield say(
                "cli_search.fused",
                cosine=parts["soft_cosine"],
                order=parts["order"],
                aligned=aligned,
            )
