"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gongdan.cli.output import say
from gongdan.messages import Language

TableFile = Annotated[
    Path,
    Argument(metavar="TABLE", help=say("cli_options.table")),
]
ModelFolder = Annotated[Path, Argument(metavar="MODEL", help=say("cli_options.model"))]
OutputTable = Annotated[Path, Option("--output", "-o", help=say("cli_options.output_table"))]
OutputModel = Annotated[Path, Option("--output", "-o", help=say("cli_options.output_model"))]
Texts = Annotated[list[str] | None, Option(metavar="COL", help=say("cli_options.text"))]
Labels = Annotated[list[str] | None, Option(metavar="COL", help=say("cli_options.label"))]
Sheet = Annotated[str | None, Option(help=say("cli_options.sheet"))]
Encoding = Annotated[str | None, Option(help=say("cli_options.encoding"))]
Seed = Annotated[int, Option(min=0, max=2**31 - 1, help=say("cli_options.seed"))]
Json = Annotated[bool, Option("--json", help=say("cli_options.json"))]
Precision = Annotated[float, Option(help=say("cli_options.precision"))]
Encoder = Annotated[str | None, Option(metavar="NAME|DIR", help=say("cli_options.encoder"))]
TimeBudget = Annotated[
    float | None, Option(metavar="SECONDS", min=1, help=say("cli_options.time_budget"))
]
AlwaysReview = Annotated[
    list[str] | None,
    Option(
        metavar="WORDS|FILE",
        help=say("cli_options.always_review"),
    ),
]
Base = Annotated[str, Argument(metavar="BASE", help=say("cli_options.base"))]
QueryText = Annotated[str | None, Argument(metavar="[TEXT]", help=say("cli_options.query"))]
Queries = Annotated[Path | None, Option(metavar="TABLE", help=say("cli_options.queries"))]
QueriesOutput = Annotated[
    Path | None, Option("--output", "-o", help=say("cli_options.queries_output"))
]
Where = Annotated[list[str] | None, Option(metavar="COL=VALUE", help=say("cli_options.where"))]
PairsFile = Annotated[Path, Argument(metavar="PAIRS", help=say("cli_options.pairs"))]
Text1 = Annotated[str | None, Option(metavar="COL", help=say("cli_options.text1"))]
Text2 = Annotated[str | None, Option(metavar="COL", help=say("cli_options.text2"))]
SameLabel = Annotated[str | None, Option(metavar="COL", help=say("cli_options.same"))]
MatcherFolder = Annotated[Path | None, Option(metavar="MODEL", help=say("cli_options.matcher"))]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help=say("cli_options.settings")),
]
TestTable = Annotated[
    Path | None,
    Option(
        metavar="TABLE", help=say("cli_options.test"), show_default=say("cli_options.test_default")
    ),
]
Category = Annotated[str | None, Option(metavar="COL", help=say("cli_options.category"))]
ReportLanguage = Annotated[
    Language, Option("--language", "--lang", help=say("cli_options.language"))
]
Corrections = Annotated[str | None, Option(metavar="BASE", help=say("cli_options.corrections"))]
Port = Annotated[int, Option(min=0, max=65535, help=say("cli_options.port"))]
