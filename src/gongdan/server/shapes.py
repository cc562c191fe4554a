"""The bodies of requests and answers, from which the OpenAPI description is made."""

from typing import Annotated, Any, Literal, NotRequired, Self

from fastapi import Query
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator
from typing_extensions import TypedDict

from gongdan.errors import InputError
from gongdan.server import limits
from gongdan.store.case import MAX_ID_CHARACTERS, storable

Text = Annotated[str, Field(max_length=limits.TEXT_CHARACTERS)]
Words = Annotated[str, Field(min_length=1, max_length=limits.TEXT_CHARACTERS)]
Name = Annotated[str, Field(max_length=MAX_ID_CHARACTERS)]
Texts = Annotated[list[Text], Field(max_length=limits.BATCH)]
Where = Annotated[
    dict[Name, Text | Annotated[list[Text], Field(max_length=1000)]],
    Field(max_length=100, description="Only cases with these values in these columns."),
]
Hits = Annotated[int, Field(ge=1, le=limits.HITS)]
Offset = Annotated[int, Query(ge=0, lt=2**31)]
Limit = Annotated[int, Query(ge=1, le=limits.PAGE)]
BYTES = {
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
}
DOWNLOAD: dict[int | str, dict[str, Any]] = {200: BYTES}
Format = Literal["xlsx", "csv"]
Remember = Annotated[bool, Field(description="Keep what was not settled, for the page.")]
Weak = Annotated[bool, Field(description="List the least bad cases even if none is relevant.")]
Precision = Annotated[
    float | None, Field(gt=0, lt=1, description="The share of answers that should be right.")
]


def _leaving_own_names_free(fields: dict[str, str]) -> dict[str, str]:
    if {"id", "text", "answer"} & {*map(storable, fields)}:
        raise InputError("request.reserved_field")
    return fields


Fields = Annotated[dict[Name, Text], Field(max_length=200), AfterValidator(_leaving_own_names_free)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class OneText(Body):
    text: Text


class ManyTexts(Body):
    texts: Texts


class Search(Body):
    text: Words
    k: Hits = 10
    where: Where = {}
    weak: Weak = False


class Searches(ManyTexts):
    k: Hits = 10
    where: Where = {}
    weak: Weak = False

    @model_validator(mode="after")
    def _within_limit(self) -> Self:
        if self.k * len(self.texts) > limits.HITS_A_BATCH:
            raise InputError("request.too_many_hits", most=limits.HITS_A_BATCH)
        return self


class Ask(Body):
    text: Words
    where: Where = {}
    remember: Remember = True
    precision: Precision = None


class Asks(ManyTexts):
    where: Where = {}
    remember: Remember = True
    precision: Precision = None


class Triage(Body):
    text: Words
    where: Where = {}
    remember: Remember = True
    k: Hits = 5


class Pair(Body):
    text1: Text
    text2: Text


class ManyPairs(Body):
    pairs: Annotated[list[Pair], Field(max_length=limits.BATCH)]


class CaseContent(Body):
    text: Words
    answer: Text = ""
    fields: Fields = {}


class NewCase(CaseContent):
    id: Annotated[Name, Field(description="A known id updates its case.")] = ""


class NewCases(Body):
    cases: Annotated[list[NewCase], Field(min_length=1, max_length=limits.BATCH)]


class Ids(Body):
    ids: Annotated[list[Name], Field(min_length=1, max_length=limits.BATCH)]


class Browse(Body):
    offset: Annotated[int, Field(ge=0, lt=2**31)] = 0
    limit: Annotated[int, Field(ge=1, le=limits.PAGE)] = 50
    where: Where = {}


class Correction(Body):
    text: Words
    label: Annotated[Words, Field(description="One of the categories in /status.")]
    predicted: Text = ""


class Mark(Body):
    query: Words
    case_id: Name
    right: bool | None


class Refusal(TypedDict):
    """`detail` is in the caller's language; `code` is the same in any."""

    detail: str
    code: str


class Decision(TypedDict):
    predicted: str | None
    confidence: float
    needs_review: bool
    reason: str
    phrases: list[str]


class Case(TypedDict):
    id: str
    text: str
    answer: str
    fields: dict[str, str]


class VersionedCase(Case):
    """An edit gives `version` back, so that it cannot overwrite a later one."""

    version: str


class EditConflict(Refusal):
    """`stored` is null if the case has been removed."""

    yours: NotRequired[VersionedCase]
    stored: NotRequired[VersionedCase | None]


class Hit(Case):
    score: float
    phrases: list[str]
    explanation: dict[str, Any]
    mark: bool | None


class Found(TypedDict):
    hits: list[Hit]


class Reply(TypedDict):
    answered: bool
    case_id: str | None
    answer: str | None
    score: float
    reason: str
    matched: str | None
    suggestions: list[Hit]


class Match(TypedDict):
    score: float
    duplicate: bool


class Triaged(TypedDict):
    """A part is null where the server has no classifier, or no base."""

    category: Decision | None
    similar: list[Hit] | None
    reply: Reply | None


class Changed(TypedDict):
    """`change` is the number to undo; null if nothing changed."""

    change: int | None


class Stored(Changed):
    ids: list[str]
    added: int
    updated: int
    unchanged: int


class Removed(Changed):
    removed: int


class CasePage(TypedDict):
    total: int
    cases: list[VersionedCase]


class NotePage(TypedDict):
    total: int
    items: list[dict[str, Any]]


class Status(TypedDict):
    categories: list[str] | None
    method: str | None
    cases: int | None
    columns: list[str]
    review: int
    waiting: int
    corrections: int
    corrections_apart: bool
    questions: int
    marks: int
    folder: bool
    caller: dict[str, Any]


class SheetStatus(TypedDict):
    """`total` is known once the file is open. `problem` says why the job failed."""

    id: str
    state: Literal["waiting", "running", "done", "failed"]
    rows: int
    total: int | None
    problem: str | None
    columns: list[str]
    summary: dict[str, Any] | None
