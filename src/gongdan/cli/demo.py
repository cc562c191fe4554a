from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from gongdan.cli import options
from gongdan.cli.ask import ask
from gongdan.cli.case_files import add
from gongdan.cli.classify import classify
from gongdan.cli.dedupe import dedupe
from gongdan.cli.evaluate import evaluate
from gongdan.cli.search import search
from gongdan.cli.serve import serve
from gongdan.cli.train import train

_SAMPLES = Path(__file__).parents[1] / "samples"


app = Typer()


@app.command()
def demo(
    output: Annotated[
        Path | None, Option("--output", "-o", help="A new folder.", show_default="gongdan-demo")
    ] = None,
    serve_page: Annotated[
        bool, Option("--serve", "--open", help="Then open the desk's page on the samples.")
    ] = False,
    port: options.Port = 0,
) -> None:
    """Run every job on small invented samples, with no network."""
    import shutil

    folder = _new_folder(output)
    shutil.copytree(_SAMPLES, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    print("The samples are invented and model-written. Their scores say nothing about real data.")

    print("\n== Classify tickets")
    model = folder / "classifier"
    train(folder / "history.csv", model, precision=0.9, always_review=["触电,冒烟"])
    classify(model, folder / "today.csv", folder / "routed.xlsx")
    evaluate(model, folder / "checked.csv", folder / "report.html")

    print("\n== Find past faults like 发动机冒黑烟")
    add(str(folder / "faults.db"), folder / "faults.csv")
    search(str(folder / "faults.db"), "发动机冒黑烟", k=3)

    print("\n== Answer repeated questions")
    add(str(folder / "farming.db"), folder / "farming.csv")
    for question in ("请问五味子黑斑病如何防治？", "五味子果腐病怎么防治"):
        print(f"> {question}")
        ask(str(folder / "farming.db"), question)
    ask(
        str(folder / "farming.db"),
        queries=folder / "questions.csv",
        output=folder / "answered.xlsx",
    )
    dedupe(folder / "questions.csv", folder / "repeats.xlsx")

    if not serve_page:
        return print("\nTo try the web page, run: gongdan demo --serve")
    print(f"\n== The desk. Try uploading {folder / 'today.csv'}")
    for sample in ("faults.csv", "farming.csv", "power.csv"):
        add(desk := str(folder / "desk.db"), folder / sample)
    return serve(classifier=model, cases=desk, port=port, open_page=True)


def _new_folder(asked: Path | None) -> Path:
    """An earlier demo's folder may hold the user's edits by now, so it is never reused."""
    from gongdan.errors import OutputError

    if asked:
        if asked.exists() and (not asked.is_dir() or any(asked.iterdir())):
            raise OutputError(f"{asked} is already in use. Choose a new or empty folder.")
        return asked
    folder, number = Path("gongdan-demo"), 1
    while folder.exists():
        number += 1
        folder = Path(f"gongdan-demo-{number}")
    return folder
