"""The routes for the training history, models and categories."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path
from fastapi.responses import FileResponse
from pydantic import Field

from gongdan.classify.category_lists import parse_categories
from gongdan.desk.desk import Desk
from gongdan.server import shapes
from gongdan.server.calls import ADMIN_ONLY, Speaking, on
from gongdan.server.job_routes import shown

Number = Annotated[int, Path(ge=1, lt=2**31)]
Short = Annotated[str, Field(max_length=500)]
Columns = Annotated[tuple[Short, ...], Field(max_length=50)]


class Uploaded(shapes.Body):
    upload: Short
    sheet: Short | None = None


class HistoryTable(Uploaded):
    text: Columns = ()
    label: Columns = ()
    date: Short | None = None
    name: Short | None = None
    labelled: bool = True


class Training(shapes.Body):
    method: Literal["fast", "accurate"] | None = None
    precision: float | None = None
    encoder: Short | None = None


class NamedCategory(shapes.Body):
    name: Short


class NewCategory(NamedCategory):
    department: Short = ""
    description: Short = ""


class CategoryEdit(NamedCategory):
    department: Short | None = None
    description: Short | None = None


class TypedCategories(shapes.Body):
    lines: Annotated[
        shapes.Text, Field(description="A name a line, with any description after a colon.")
    ]


class Looking(shapes.Body):
    now: bool = False


class Renaming(NamedCategory):
    new_name: Short


class Merging(NamedCategory):
    into: Short


class Retiring(NamedCategory):
    retired: bool = True


def routes(desk: Desk) -> APIRouter:
    """All are an admin's, and need a desk that has a folder."""
    api, models, categories = APIRouter(dependencies=ADMIN_ONLY), desk.models, desk.categories

    @api.get("/models")
    @on("slow")
    def listed() -> dict[str, Any]:
        """The kept `models`, latest first, and the `history` and `decisions` for the next one."""
        decisions = desk.feedback.counts()["correction"]
        return {
            "models": models.listed(),
            "history": models.history.tables(),
            "decisions": decisions,
        }

    @api.post("/models/history")
    @on("quick")
    def add_history(body: HistoryTable) -> dict[str, Any]:
        """Starts a job that keeps an uploaded table of past tickets."""
        return shown(models.history.add_upload(body.upload, **body.model_dump(exclude={"upload"})))

    @api.post("/models/history/{number}/withdraw")
    @on("write")
    def withdraw_history(number: Number) -> dict[str, str]:
        models.history.withdraw(number)
        return {}

    @api.post("/models/train")
    @on("quick")
    def train(body: Training) -> dict[str, Any]:
        """Starts a job. What is left out stays as it is in the served model."""
        return shown(models.train(**body.model_dump()))

    @api.post("/models/{number}/use")
    @on("write")
    def use(number: Number) -> dict[str, str]:
        """Serves an earlier model, or one that was held back."""
        models.use(number)
        return {}

    @api.get("/models/{number}/report", response_class=FileResponse, responses=shapes.DOWNLOAD)
    @on("quick")
    def report(number: Number, language: Speaking) -> FileResponse:
        path = models.report(number, language)
        return FileResponse(path, media_type="application/octet-stream", filename=path.name)

    @api.get("/categories")
    @on("slow")
    def listed_categories() -> dict[str, Any]:
        """Every category, and the pairs that the served model confuses."""
        serving = models.serving()
        return {
            "categories": categories.listed(),
            "confused": serving["confused"] if serving else [],
        }

    @api.post("/categories")
    @on("write")
    def add_category(body: NewCategory) -> dict[str, str]:
        return {"name": categories.add(**body.model_dump())}

    @api.post("/categories/list")
    @on("write")
    def add_categories(body: TypedCategories) -> dict[str, int]:
        """Before the first model, they replace the list."""
        return {"added": categories.add_all(parse_categories(body.lines))}

    @api.post("/categories/upload")
    @on("quick")
    def upload_categories(body: Uploaded) -> dict[str, Any]:
        """Starts a job that does the same from a table, with descriptions and departments."""
        return shown(categories.add_upload(body.upload, body.sheet))

    @api.get("/categories/proposals")
    @on("quick")
    def proposals() -> list[dict[str, Any]]:
        """Subjects that no category seems to fit, as of the last look."""
        return categories.proposals.listed()

    @api.post("/categories/proposals/look")
    @on("quick")
    def look_for_proposals(body: Looking) -> dict[str, Any]:
        """Starts a job, or gives the last one if that is recent."""
        return shown(categories.proposals.look(body.now))

    @api.post("/categories/proposals/{number}/settle")
    @on("write")
    def settle_proposal(number: Number) -> dict[str, str]:
        categories.proposals.settle(number)
        return {}

    @api.post("/categories/describe")
    @on("write")
    def describe_category(body: CategoryEdit) -> dict[str, str]:
        """Sets the department or the description."""
        categories.describe(**body.model_dump())
        return {}

    @api.post("/categories/rename")
    @on("write")
    def rename_category(body: Renaming) -> dict[str, str]:
        return {"name": categories.rename(body.name, body.new_name)}

    @api.post("/categories/merge")
    @on("write")
    def merge_category(body: Merging) -> dict[str, str]:
        categories.merge(body.name, body.into)
        return {}

    @api.post("/categories/retire")
    @on("write")
    def retire_category(body: Retiring) -> dict[str, str]:
        categories.retire(body.name, body.retired)
        return {}

    return api
