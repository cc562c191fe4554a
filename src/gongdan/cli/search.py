from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from gongdan.cli import options
from gongdan.cli.engine import Chosen, EngineName, Workers, started
from gongdan.cli.output import one_line, show
from gongdan.cli.queries import filters, query_column

if TYPE_CHECKING:
    from gongdan.cases.results import Hit


app = Typer()


@app.command()
def search(
    base: options.Base,
    query: options.QueryText = None,
    queries: options.Queries = None,
    output: options.QueriesOutput = None,
    k: Annotated[int, Option("-k", help="How many cases to show.")] = 10,
    where: options.Where = None,
    method: Annotated[str | None, Option(help="fast, in place of the fitted method.")] = None,
    text: options.Texts = None,
    engine: Chosen = EngineName.LOCAL,
    workers: Workers = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Find the past cases closest to a text, with their fixes."""
    import logging

    from gongdan.cases.case_base import CaseBase
    from gongdan.cases.query_tables import search_table

    source = query_column(base, query, queries, output, text, sheet, encoding)
    with CaseBase.open(base) as cases:
        if source and output:
            with started(engine, workers) as running:
                counts = search_table(cases, source, output, k, filters(where), method, running)
            line = (
                f"Wrote {counts['hits']:,} hits for {counts['queries']:,} queries to {output}; "
                f"{counts['without_hits']:,} queries had no hits."
            )
            return show(as_json, counts, [line])
        hits = cases.search(query or "", k, where=filters(where), method=method)
    nothing = f"No hits: no case{' that passes --where' * bool(where)} matches any of the query."
    if as_json and not hits:
        logging.getLogger(__name__).info(nothing)
    ranked = [{"rank": rank, **hit.as_dict()} for rank, hit in enumerate(hits, 1)]
    return show(as_json, ranked, describe(hits) if hits else [nothing])


def describe(hits: Sequence["Hit"]) -> Iterator[str]:
    for rank, hit in enumerate(hits, 1):
        yield f"{rank}. [{one_line(hit.id)}] {one_line(hit.text)}  (score {hit.score:.2f})"
        if hit.answer:
            yield f"   answer: {one_line(hit.answer)}"
        if phrases := hit.phrases:
            yield f"   matched: {one_line('; '.join(phrases))}"
        if "aligned" in (parts := hit.explanation):
            aligned = ", ".join(f"{a}~{b} {alike:.2f}" for a, b, alike in parts["aligned"])
            product = f"soft cosine {parts['soft_cosine']:.2f} x order {parts['order']:.2f}"
            yield f"   {product}: {aligned}"
