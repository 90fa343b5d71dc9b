"""The URI templates of resources: the subset of RFC 6570 that can be matched unambiguously.

| Written          | Matches                                                  |
|------------------|----------------------------------------------------------|
| `{x}`            | Some text within one segment of the path                 |
| `{+x}` or `{x*}` | Some text that may hold slashes                          |
| `{/x*}`          | A slash and such text, or nothing                        |
| `{?x,y}`         | A query with any of these names, or nothing; at the end  |
"""

import re
from urllib.parse import parse_qsl, quote, unquote

from ...schema.values import JsonObject, as_text, cut

EXPRESSION = re.compile(r"\{([^{}]*)\}")
_NAME = r"[A-Za-z0-9_][\w.-]*"
_IN_PATH = re.compile(rf"\+(?P<reserved>{_NAME})|/?(?P<exploded>{_NAME})\*|(?P<simple>{_NAME})")
_AFTER_A_SEGMENT = re.compile(rf"://.*\w\{{\+({_NAME})\}}")
_QUERY = re.compile(rf"\{{\?({_NAME}(?:,{_NAME})*)\}}$")


def without_names(template: str) -> str:
    """Two templates that differ only in the names of their variables come out the same."""
    return EXPRESSION.sub(lambda found: re.sub(r"[\w.,-]", "", found[0]), template)


def expand(template: str, values: JsonObject) -> str:
    """The URI for these values, none of which can add a query or a fragment to it."""

    def filled(found: re.Match[str]) -> str:
        names = [name for name in re.findall(_NAME, found[1]) if name in values]
        if found[1].startswith("?"):
            pairs = "&".join(f"{name}={quote(as_text(values[name]), safe='')}" for name in names)
            return pairs and f"?{pairs}"
        kept = "" if re.fullmatch(_NAME, found[1]) else "/:@!$&'()*+,;="
        lead = "/" if found[1].startswith("/") else ""
        return "".join(lead + quote(as_text(values[name]), safe=kept) for name in names)

    return EXPRESSION.sub(filled, template)


class UriTemplate:
    def __init__(self, text: str) -> None:
        """Raises ValueError, with the reason, for a template that cannot be matched."""
        query = _QUERY.search(text)
        pieces = EXPRESSION.split(text[: query.start()] if query else text)
        literals, expressions = pieces[::2], pieces[1::2]
        if not re.match(r"[A-Za-z][A-Za-z0-9+.-]*:", text):
            raise ValueError("a URI starts with a scheme, as in notes://guide")
        if stray := re.search(r"[{}\s]", "".join(literals)):
            raise ValueError(f"a URI cannot hold {stray[0]!r}")
        self.path_names: list[str] = []
        self.optional = query[1].split(",") if query else []
        """The variables that a URI may leave out."""
        self._query_names = tuple(self.optional)
        self.with_own_slash = _AFTER_A_SEGMENT.findall(text)
        """As in `docs://files{+path}`, these variables hold the slash that comes before them."""
        groups = [
            self._add_variable(expressions[n:], literals[n + 1 :]) for n in range(len(expressions))
        ]
        if sum(not re.fullmatch(_NAME, each) for each in expressions) > 1:
            raise ValueError("only one variable may hold slashes")
        if len(set(self.names)) < len(self.names):
            raise ValueError("a variable stands in it twice")
        if query and "?" in "".join(literals):
            raise ValueError("it has two queries")
        parts = zip(map(re.escape, literals), [*groups, ""], strict=True)
        self._path = re.compile("".join(literal + group for literal, group in parts))

    @property
    def names(self) -> list[str]:
        return [*self.path_names, *self._query_names]

    def match(self, uri: str) -> dict[str, str] | None:
        """A URI's variables, or None if it does not match. ValueError if it is malformed."""
        path, _, query = uri.partition("?") if self._query_names else (uri, "", "")
        if not (found := self._path.fullmatch(path)):
            return None
        try:
            given = zip(self.path_names, found.groups(), strict=True)
            in_path = [(name, unquote(text, errors="strict")) for name, text in given if text]
            # In a URI template's query, unlike in a form, a plus sign does not mean a space.
            in_query = parse_qsl(query.replace("+", "%2B"), keep_blank_values=True, errors="strict")
        except UnicodeError:
            raise ValueError("The URI holds an escape that is not UTF-8.") from None
        for name, _ in in_query:
            if name not in self._query_names:
                known = ", ".join(self._query_names)
                raise ValueError(f"The query cannot have {cut(name)}. It takes {known}.")
        values = dict(in_path + in_query)
        if len(values) < len(in_path) + len(in_query):
            raise ValueError("The URI gives a value twice.")
        return values

    def _add_variable(self, expressions: list[str], after: list[str]) -> str:
        """Record the variable of `expressions[0]`, and return the pattern that matches it.

        `expressions` goes on to the template's end, and `after` holds the literal text after each.
        """
        expression = expressions[0]
        if not (found := _IN_PATH.fullmatch(expression)):
            known = "{x}, {+x}, {x*}, {/x*} or, at the end, {?x,y}"
            raise ValueError(f"{{{expression}}} is not one of {known}")
        name = found["reserved"] or found["exploded"] or found["simple"]
        self.path_names.append(name)
        following = expressions[1] if expressions[1:] else ""
        if following and not after[0] and not following.startswith("/"):
            raise ValueError(f"nothing shows where {name} ends and the next variable begins")
        if expression.startswith("/"):
            self.optional.append(name)
            return "(?:/([^?#]*))?"
        if not found["simple"]:
            return "([^?#]+)"
        # Stopping at the separator, as in {a}-{b}, avoids slow backtracking.
        separator = after[0][:1] if following and "/" not in after[0] else ""
        return f"([^/?#{re.escape(separator)}]+)"
