"""Shapes that every part of the API shares. Like all schema modules, this one needs only pydantic."""

from collections.abc import Mapping
from typing import Annotated, Any, Generic, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from hinlabel.errors import HinlabelError
from hinlabel.validation import NAME_PATTERN, explained

MAX_PAGE_ITEMS = 10_000

Name = Annotated[str, StringConstraints(max_length=100, pattern=NAME_PATTERN)]
"""The name of a network, type or relation, which must fit in a URL's path and in a file name."""

TableFormat = Literal["csv", "ndjson", "parquet", "arrow", "xlsx"]

_Item = TypeVar("_Item")


class Request(BaseModel):
    """A request's body or query. An unknown field is an error, since a misspelt option would do nothing."""

    # Only text with a constraint is checked for lone surrogates, which JSON can spell and UTF-8 cannot.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_min_length=0, use_attribute_docstrings=True)

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        with explained():
            return cls.model_validate(given)

    @model_validator(mode="before")
    @classmethod
    def _name_known_fields(cls, given: Any) -> Any:
        if isinstance(given, dict):
            for name in given:
                if name not in cls.model_fields:
                    raise ValueError(f"No field {name!r}; the fields are {', '.join(cls.model_fields)}")
        return given


class PageQuery(Request):
    limit: int = Field(100, ge=1, le=MAX_PAGE_ITEMS)
    cursor: str | None = None
    """The `next_cursor` of the page before."""


class RowsQuery(PageQuery):
    format: Literal["json"] | TableFormat = "json"
    """Any format but `json` streams all the rows as one file."""


class Reply(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Page(Reply, Generic[_Item]):
    items: list[_Item]
    next_cursor: str | None
    """Pass it as `cursor` to get the next page. Null on the last one."""


class Problem(Reply):
    """An error, as RFC 9457 describes."""

    type: str = "about:blank"
    title: str
    status: int
    code: str
    """A stable name for the kind of error."""
    detail: str

    @classmethod
    def of(cls, error: HinlabelError) -> Self:
        return cls(title=error.status.phrase, status=error.status, code=error.code, detail=str(error))

    def as_error(self) -> HinlabelError:
        """The error that this describes, in its own class."""
        kinds = [HinlabelError]
        for kind in kinds:
            kinds.extend(kind.__subclasses__())
        return next((kind for kind in kinds if kind.code == self.code), HinlabelError)(self.detail)
