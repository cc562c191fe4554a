"""The `attention` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from gongdan.cli import options
from gongdan.cli.output import say
from gongdan.messages import Language

app = Typer()


@app.command(help=say("cli_study.attention"))
def attention(
    model: options.ModelFolder,
    text1: Annotated[str, Argument(metavar="TEXT1")],
    text2: Annotated[str, Argument(metavar="TEXT2")],
    output: Annotated[Path, Option("--output", "-o", help=say("cli_study.page"))],
    language: options.ReportLanguage = Language.CHINESE,
) -> None:
    """Draw where each layer of a dense-bigru matcher looks in a pair of questions."""
    from gongdan.match.matcher import Matcher
    from gongdan.report.page import check_page

    check_page(output, model)
    Matcher.load(model).attention(text1, text2).write_report(output, language)
    print(say("cli_study.wrote", output=output))
