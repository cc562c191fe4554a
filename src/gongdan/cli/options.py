"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gongdan.messages import Language

TableFile = Annotated[
    Path,
    Argument(metavar="TABLE", help="A workbook, .csv, .tsv, .jsonl, .txt, .parquet, or a folder."),
]
ModelFolder = Annotated[Path, Argument(metavar="MODEL", help="A folder that training wrote.")]
OutputTable = Annotated[
    Path, Option("--output", "-o", help=".xlsx, .csv, .tsv, .jsonl or .parquet to write.")
]
OutputModel = Annotated[Path, Option("--output", "-o", help="The model folder to write.")]
Texts = Annotated[list[str] | None, Option(metavar="COL", help="Text column; repeat for several.")]
Labels = Annotated[
    list[str] | None, Option(metavar="COL", help="Label column; repeat for levels, top first.")
]
Sheet = Annotated[str | None, Option(help="A workbook's sheet, by name or number.")]
Encoding = Annotated[str | None, Option(help="For text that is not UTF-8, GBK or UTF-16.")]
Seed = Annotated[int, Option(min=0, max=2**31 - 1, help="The same seed repeats the result.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Precision = Annotated[float, Option(help="The share of unreviewed answers that should be right.")]
Encoder = Annotated[
    str | None, Option(metavar="NAME|DIR", help="A BERT-family encoder's hub name or folder.")
]
TimeBudget = Annotated[
    float | None, Option(metavar="SECONDS", min=1, help="The longest that training may take.")
]
AlwaysReview = Annotated[
    list[str] | None,
    Option(
        metavar="WORDS|FILE",
        help="Words that always need review, separated by commas, or a .txt file of them.",
    ),
]
Base = Annotated[str, Argument(metavar="BASE", help="A case base's file, or a PostgreSQL URL.")]
QueryText = Annotated[str | None, Argument(metavar="[TEXT]", help="What to look for.")]
Queries = Annotated[Path | None, Option(metavar="TABLE", help="A table of queries; needs -o.")]
QueriesOutput = Annotated[Path | None, Option("--output", "-o", help="The table to write.")]
Where = Annotated[
    list[str] | None, Option(metavar="COL=VALUE", help="Only cases with this value; repeatable.")
]
PairsFile = Annotated[Path, Argument(metavar="PAIRS", help="A table with two texts a row.")]
Text1 = Annotated[str | None, Option(metavar="COL", help="A pair's first text.")]
Text2 = Annotated[str | None, Option(metavar="COL", help="A pair's second text.")]
SameLabel = Annotated[str | None, Option(metavar="COL", help="1/0, true/false or 是/否.")]
MatcherFolder = Annotated[Path | None, Option(metavar="MODEL", help="From train-matcher.")]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="A setting of a paper's method; repeatable."),
]
TestTable = Annotated[
    Path | None,
    Option(metavar="TABLE", help="Rows to score on.", show_default="a fifth of the rows"),
]
Category = Annotated[str | None, Option(metavar="COL", help="Also score pairs by this column.")]
ReportLanguage = Annotated[Language, Option("--language", "--lang", help="The report's language.")]
Corrections = Annotated[
    str | None, Option(metavar="BASE", help="The database that holds the corrections.")
]
Port = Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")]
