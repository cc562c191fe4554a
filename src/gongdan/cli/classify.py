from gongdan.cli import options
from gongdan.cli.engine import Chosen, EngineName, Workers, started
from gongdan.cli.output import show
from gongdan.cli.words import review_words


def classify(
    model: options.ModelFolder,
    table: options.TableFile,
    output: options.OutputTable,
    text: options.Texts = None,
    always_review: options.AlwaysReview = None,
    engine: Chosen = EngineName.LOCAL,
    workers: Workers = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Add predicted, confidence, needs_review and reason to every row of a table."""
    from gongdan.classify.router import Router
    from gongdan.classify.sheets import route_table
    from gongdan.tables import roles
    from gongdan.tables.columns import choose
    from gongdan.tables.reader import read_table
    from gongdan.tables.writer import check_output

    check_output(output, table, model)
    router = Router.load(model)
    router.settings.always_review += review_words(always_review)
    remembered = router.settings.text_columns
    source = read_table(table, sheet=sheet, encoding=encoding, wanted=text or remembered)
    column = choose(source, roles.TEXT, text, remembered=remembered)
    with started(engine, workers) as running:
        counts = route_table(router, column, output, running)
    line = f"Wrote {counts['rows']:,} rows to {output}; {counts['needs_review']:,} need review."
    show(as_json, counts, [line])
