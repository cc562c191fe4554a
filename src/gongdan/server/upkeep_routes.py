"""The routes for backups, erasing, word lists and work on the whole case base."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import Field

from gongdan.desk.desk import Desk
from gongdan.desk.maintenance.retention import MOST_DAYS
from gongdan.server import shapes
from gongdan.server.calls import ADMIN_ONLY, on
from gongdan.server.job_routes import shown
from gongdan.server.model_routes import Columns, Short, Uploaded

Word = Annotated[str, Field(max_length=100)]
WordList = Annotated[list[Word], Field(max_length=5000)]
Groups = Annotated[list[Annotated[list[Word], Field(max_length=100)]], Field(max_length=20_000)]
_WAS = Field(None, description="The list as it was shown, so that others' edits are kept.")


class NewDangerWords(shapes.Body):
    words: WordList
    was: WordList | None = _WAS


class Synonyms(shapes.Body):
    groups: Groups
    was: Groups | None = _WAS


class CaseTable(Uploaded):
    text: Columns = ()
    answer: Columns = ()
    id_column: Short | None = None
    overwrite: bool = False


class CaseExport(shapes.Body):
    format: shapes.Format = "xlsx"


class SearchFit(shapes.Body):
    method: Literal["fast", "accurate"] | None = None
    encoder: Short | None = None


class Erasure(shapes.Body):
    days: Annotated[int, Field(ge=0, le=MOST_DAYS)]
    history: bool = False


def routes(desk: Desk) -> APIRouter:
    """All are an admin's, and need a desk that has a folder."""
    api, upkeep = APIRouter(prefix="/upkeep", dependencies=ADMIN_ONLY), desk.upkeep

    @api.get("")
    @on("slow")
    def settings() -> dict[str, Any]:
        """The word lists, and how the case base searches."""
        search = upkeep.search_settings()
        lists = {"danger_words": upkeep.words.danger_words(), "synonyms": upkeep.words.synonyms()}
        return lists | {"search": search}

    @api.post("/danger-words")
    @on("write")
    def set_danger_words(body: NewDangerWords) -> dict[str, Any]:
        return {"words": upkeep.words.set_danger_words(body.words, body.was)}

    @api.post("/synonyms")
    @on("write")
    def set_synonyms(body: Synonyms) -> dict[str, Any]:
        return {"groups": upkeep.words.set_synonyms(body.groups, body.was)}

    @api.post("/cases/import")
    @on("quick")
    def import_cases(body: CaseTable) -> dict[str, Any]:
        """Starts a job. Its result has the `change` to undo, or else `reused_ids`."""
        return shown(upkeep.import_cases(body.upload, **body.model_dump(exclude={"upload"})))

    @api.post("/cases/export")
    @on("quick")
    def export_cases(body: CaseExport) -> dict[str, Any]:
        """Starts a job that gives a file."""
        return shown(upkeep.export_cases(body.format))

    @api.post("/cases/fit")
    @on("slow")
    def fit_search(body: SearchFit) -> dict[str, Any]:
        """Starts a job that fits the base, downloading the encoder first if need be."""
        return shown(upkeep.fit_search(body.method, body.encoder))

    @api.post("/backup")
    @on("quick")
    def back_up() -> dict[str, Any]:
        """Starts a job that gives a file."""
        return shown(upkeep.back_up())

    @api.get("/erase")
    @on("slow")
    def count_older(days: Annotated[int, Query(ge=0, le=MOST_DAYS)]) -> dict[str, int]:
        """How many tickets are older than `days`."""
        return {"tickets": upkeep.count_older(days)}

    @api.post("/erase")
    @on("quick")
    def erase(body: Erasure) -> dict[str, Any]:
        """Starts a job that erases, for good, the tickets older than `days`."""
        return shown(upkeep.erase_older(body.days, history=body.history))

    return api
