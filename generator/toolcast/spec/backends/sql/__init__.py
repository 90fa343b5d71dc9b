"""`sql`: statements for a database, which serve a tool in place of a handler."""

from ...findings import Check, Server
from ...traits.keys import choice, closed, list_of, map_of, ref, text, typed
from ...traits.trait import BackendTrait, Draft, Verdict

_KEYS = {
    "upstream": text("Which of the `upstreams` it goes to, if several are databases."),
    "query": {
        "description": "A statement, in which `:name` is an input. A list of them runs as one "
        "transaction, and the last gives the result.",
        "type": ["string", "array"],
        "items": text(),
        "minLength": 1,
        "minItems": 1,
    },
    "rows": choice(
        "How many rows it gives or changes. The default is `many` if `output` is just a list, "
        "`none` if the statement gives no rows, and otherwise `one`.",
        ["one", "many", "none"],
    ),
    "order": list_of(
        "With `paginate`, the query's columns to sort by, as in `[placed_at desc nulls last, id]`. "
        "Together they must be unique.",
        text(),
        minItems=1,
    ),
    "errors": map_of(
        "Constraints, each with the error that breaking it means.",
        typed("string"),
        propertyNames={"minLength": 1},
    ),
}


class Queried(BackendTrait):
    runtime_module = "toolcast.runtime.sql"
    picks_fields = True
    keys = {"sql": ref("sql")}
    definitions = {
        "sql": closed("What a database is asked in place of a handler.", _KEYS, required=["query"])
    }
    codes = ("UPSTREAM_REFUSED", "UPSTREAM_BAD_ANSWER", "UPSTREAM_CHANGED")
    on_change = Verdict("notice", "sql-changed", "it asks the database in another way")

    def read(self, draft: Draft) -> None:
        if draft.backend is self:
            from .reading import read_sql  # sqlglot is slow to import

            read_sql(draft)

    def checks(self, server: Server) -> list[Check]:
        if not any(tool.sql for tool in server.contract.tools):
            return []
        from .verify import database_checks

        return database_checks(server)
