"""Works out how a tool with `sql` makes its result, and checks that against its output."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from ....runtime.backends.sql.declared import ROW_COUNT, Rows, SortKey, bare
from ....schema.documents import pointer
from ....schema.values import KeyPath, mapping, without
from ...source.diagnostics import did_you_mean
from ...traits.projected import sources_of
from ...traits.trait import Draft
from ..reading import refuse_headers
from .statements import Parsed
from .writing import named_columns

_SORT_KEY = re.compile(
    r'(?i)\s*([^\W\d]\w*|"(?:[^"]|"")+")(?:\s+(asc|desc))?(?:\s+nulls\s+(first|last))?\s*'
)
_NULLS: Mapping[str, Literal["first", "last"]] = {"first": "first", "last": "last"}


class Result:
    rows: Rows = "none"
    items: str | None = None

    def __init__(self, draft: Draft) -> None:
        self._draft, self._declared = draft, draft.declared["sql"]
        self._is_paged = "paginate" in draft.context.document.node(draft.at).members
        added = draft.result.added if draft.result else ()
        self._fields = fields = without(draft.output_schema["properties"], *added)
        is_list = [each.get("type") for each in fields.values()] == ["array"]
        self._only_list = next(iter(fields)) if is_list else None
        self._check_other_keys()
        self.sources = self._sources()
        self.order = tuple(self._order())

    def take_from(self, last: Parsed) -> None:
        draft, is_call = self._draft, last.verb == "CALL"
        gives_rows = last.gives_rows or (is_call and bool(without(self._fields, ROW_COUNT)))
        usual = "many" if self._only_list or self._is_paged else "one" if gives_rows else "none"
        self.rows = self._declared.get("rows", usual)
        if self.rows == "none" and draft.read_only:
            self._conflict("rows", "a read tool is for its rows", "Delete `rows`.")
        elif self.rows != "many" and self._is_paged:
            self._conflict("rows", "a page has many rows", "Delete `rows`.")
        elif is_call and ROW_COUNT in self._fields and self.rows == "none":
            self._conflict("query", "a CALL does not count rows", f"Delete {ROW_COUNT}.")
        elif self.rows == "many":
            self.items = self._only_list
            self._check_list(last)
        elif self.rows == "one":
            draft.add_errors(["NOT_FOUND"])
        is_counted = self.rows == "none" or not (gives_rows or is_call or self.rows == "many")
        if not (draft.result or is_counted):
            draft.members["untrusted"] = ("[]",)  # no field can be marked, so all count as that
        if columns := [ROW_COUNT] if is_counted else named_columns(last):
            self._check_columns(columns, has_quotes='"' in last.sql)

    def _conflict(self, key: str, message: str, hint: str) -> None:
        self._draft.report(("sql", key), "conflict", message, hint, key=True)

    def _check_other_keys(self) -> None:
        draft = self._draft
        if "content" in draft.declared:
            draft.conflict("content", "rows are JSON alone", "Put the column in an output field.")
        if "output_schema" in draft.declared:
            hint = "Declare them under `output`. Without that, `toolcast verify` prints them."
            draft.conflict("output_schema", "`sql` fills fields by their names", hint)

    def _sources(self) -> dict[str, Any]:
        result, report = self._draft.result, self._draft.context.document.report
        if result is None:
            return {}
        refuse_headers(self._draft, "a row")
        of_list = result.untaken_keywords.get("from", {}).get(("properties", self._only_list or ""))
        if of_list and self._declared.get("rows", "many") == "many":
            hint = "Delete `from`, or add `rows: one`."
            report(of_list.at, "misplaced", "this list holds the query's rows", hint, key=True)
        return sources_of(self._draft, result)

    def _order(self) -> Iterator[SortKey]:
        draft, entries = self._draft, self._declared.get("order", ())
        is_written = "order" in draft.context.document.node((*draft.at, "sql")).members
        if self._is_paged and not is_written:
            hint = "Add `order`, with columns that are unique together, as in [placed_at desc, id]."
            draft.report(("sql",), "missing-key", "paging needs an order", hint, key=True)
        elif entries and not self._is_paged:
            hint = "Add `paginate`, or write ORDER BY in the query."
            self._conflict("order", "`order` is for paging", hint)
        for number, entry in enumerate(entries):
            if found := _SORT_KEY.fullmatch(entry):
                column, direction, nulls = found.groups("")
                yield SortKey(column, direction.lower() == "desc", _NULLS.get(nulls.lower()))
            else:
                message = "this is not a column, with perhaps `desc` and `nulls first` or `last`"
                hint = "Name a column of the query's result, with no table before it. For an "
                hint += "expression, add it to the query with AS."
                draft.report(("sql", "order", number), "bad-value", message, hint)

    def _check_list(self, last: Parsed) -> None:
        draft, has_most = self._draft, "maxItems" in self._fields.get(self.items or "", ())
        if not last.gives_rows:
            self._conflict("query", "the last statement gives no rows", "Add RETURNING.")
        elif draft.result and not self.items:
            hint = "Keep one field with `type: array`, and give the others a tool of their own."
            draft.conflict("output", "with many rows, `output` is one list", hint)
        elif not (self._is_paged or last.has_limit or has_most):
            ways = "`paginate` and `order`, a LIMIT, or " if draft.read_only else ""
            message, hint = "nothing bounds how many rows this gives", f"Add {ways}`maxItems`."
            draft.report(("sql", "query"), "unbounded-list", message, hint, key=True)

    def _check_columns(self, columns: list[str], *, has_quotes: bool) -> None:
        """In quotes, two names may differ only by case."""
        for name, at in self._wanted():
            count, hint = columns.count(name.lower()), "Name each column with AS."
            if not count:
                hint = did_you_mean(name, columns, f"It gives {', '.join(columns)}.")
            if not count or (count > 1 and not has_quotes):
                what = "several columns" if count else "no column"
                message = f"the query of {self._draft.at[-1]} gives {what} named {name}"
                self._draft.context.document.report(at, "unknown-column", message, hint, key=True)

    def _wanted(self) -> Iterator[tuple[str, KeyPath]]:
        """The columns that the tool reads, each with where the spec says so."""
        draft, fields, row = self._draft, self._fields, tuple[str, ...]()
        for number, key in enumerate(self.order):
            yield bare(key.column), (*draft.at, "sql", "order", number)
        if self.rows == "many":
            items = mapping(fields.get(self.items or "", {}).get("items"))
            fields, row = items.get("properties", {}), ("properties", self.items or "", "items")
        picked = self.sources.get("sources", {})
        for name in fields if draft.result and pointer(row) not in picked else ():
            if (at := pointer((*row, "properties", name))) not in picked and draft.result:
                yield name, draft.result.written_at.get(at, draft.at)
