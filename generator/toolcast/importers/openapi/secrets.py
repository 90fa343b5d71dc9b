"""Tells which fields of an answer, and which parameters, hold credentials."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Any

from ...schema.collecting import reachable
from ...schema.values import listed, mapping, text
from ...spec.words import snake
from .operation import Parameter
from .schema_reader import Schemas
from .schemas import Schema, as_one, types_of

# These match names in snake_case.
_SECRET = re.compile(
    r"(^|_)(pass_?(word|wd|phrase|code)(_?(hash|digest|salt|confirmation|\d))?|jwt|psk|\w+_pwd"
    r"|secret(_value|_string|_binary)?|token_value|connection_string|t?otp_seed"
    r"|(api|private|secret|secret_access|signing(_ca)?|unlock|master|encryption|auth|session|shared)"
    r"_?key(_pem|_data)?)$"
)
# Where these are records, and not text, their own fields are judged.
_SEVERAL_SECRETS = re.compile(r"(^|_)(passwords|api_?keys|client_secrets|(recovery|backup)_codes)$")
_TOKEN = re.compile(r"_token$|(^|_)(access|refresh|auth|api|join)_?tokens?$")
# A token that marks a place in a list, or names a thing, lets nobody in.
_HARMLESS_TOKEN = re.compile(
    r"(^|_)(page|paging|pagination|next|prev|previous|continuation|continue|cursor|skip|sync|delta"
    r"|resume|scroll|change|csrf|xsrf|idempotency|client_request|file|upload|lock)(_\w+)?_token$"
    r"|^((for|back)ward|after|before|start|end|stop|[be]os|pad|unk|base|quote)_token$"
)
_MAY_BE_A_CREDENTIAL = ("token", "key", "value", "sha1")
_BESIDE_A_CREDENTIAL = re.compile(r"expir\w*|\w*scopes?|token_type|refresh\w*")
_BESIDE_A_WORD = re.compile(r"\w*(offset|position|logprob)s?")
_SAYS_CREDENTIAL = re.compile(
    r"\b(auth\w*|access|api|bearer|oauth2?|secret|private|session)[ -](token|key)\b(?! (id|name))",
    re.IGNORECASE,
)
_SAYS_PAGING = re.compile(r"\b(pag(e|ing|inat)|next|continu|cursor)", re.IGNORECASE)

_SIGNS_IN = re.compile(
    r"(x_)?(\w+_)?(api_?key|(api|access|auth|bearer|oauth|private|session)_?token)"
    r"|(x_)?(client|api|app)_secret"
)
# In a query, a name such as `access_key` is as often that of the thing to look up.
_SIGNS_IN_A_HEADER = re.compile(
    r"(\w+_)?((auth|app|application|access|secret|subscription)_?key|authorization)|x_secret"
)
_SAYS_CALLERS_OWN = re.compile(rf"^\W*your (\w+ )?{_SAYS_CREDENTIAL.pattern}", re.IGNORECASE)
_SESSION_COOKIE = re.compile(r"sess|token|(^|_)(auth|sid|jwt)(_|$)")
# Only as a sentence's subject: `required if you use a public key to read it` is about another key.
_IS_ACTED_ON = re.compile(
    r"(^|\.\s)\W*([\w-]+ ){0,4}(token|key) to (?!use|auth|access|be used)", re.IGNORECASE
)
_HOLDS_SCHEMAS = ("items", "prefixItems", "additionalProperties", "allOf", "anyOf", "oneOf")


def signs_in(parameter: Parameter) -> bool:
    """Whether a parameter is the caller's credential, and not a token that the call acts on."""
    name, words = snake(parameter.name), _words_of(parameter)
    if parameter.key == ("header", "authorization"):
        return True
    if parameter.place == "cookie" and _SESSION_COOKIE.search(name):
        return True
    says = _SAYS_CREDENTIAL if name in ("token", "x_token", "key") else _SAYS_CALLERS_OWN
    # A form's field may be the data to store, so there the name is not enough.
    is_named = parameter.place != "body" and _SIGNS_IN.fullmatch(name)
    is_its_header = parameter.place == "header" and _SIGNS_IN_A_HEADER.fullmatch(name)
    return bool(says.search(words) or is_named or is_its_header) and not is_acted_on(parameter)


def is_acted_on(parameter: Parameter) -> bool:
    """Whether it is described as in `The token to revoke`."""
    return bool(_IS_ACTED_ON.search(_words_of(parameter)))


def _words_of(parameter: Parameter) -> str:
    return parameter.description or text(mapping(parameter.schema).get("description"))


@lru_cache(maxsize=4096)
def _names_a_credential(written: str) -> bool:
    name = snake(written)
    return bool(_SECRET.search(name) or (_TOKEN.search(name) and not _HARMLESS_TOKEN.search(name)))


class Secrets:
    """Finds the credentials in the schemas of one excerpt."""

    def __init__(self, schemas: Schemas) -> None:
        self._schemas, self._read = schemas, schemas.read_or_any
        self._known: dict[int, tuple[Schema, list[str]]] = {}
        """By the `id` of a holder, which is kept so that its `id` stays its own."""

    def among(self, holder: Schema) -> list[str]:
        """The names of an object's own fields that hold credentials."""
        if id(holder) not in self._known:
            names = [name for name in holder.properties if self._is_credential(name, holder)]
            self._known[id(holder)] = holder, names
        return self._known[id(holder)][1]

    def is_password(self, schema: Schema, depth: int = 3) -> bool:
        """Whether any form of it has `format: password`, or is a list or a map of such values."""
        for form in (schema, *schema.variants):
            if form.keywords.get("format") == "password":
                return not form.types or "string" in form.types
            for keyword in ("items", "additionalProperties") if depth else ():
                inner = None if form.properties else form.keywords.get(keyword)
                if inner and self.is_password(self._read(inner), depth - 1):
                    return True
        return False

    def are_in(self, schema: Schema) -> bool:
        """Whether a value of this schema may hold a credential, at any depth."""
        if self.among(schema):
            return True
        inner = [*schema.properties.values(), *map(schema.keywords.get, _HOLDS_SCHEMAS)]
        return any(each is None or each in self._holders for each in self._leads(inner))

    @cached_property
    def _holders(self) -> set[str]:
        """The reference of each schema that may hold a credential."""
        users: dict[str | None, list[str]] = defaultdict(list)
        for reference, written in self._schemas.written.items():
            own = [written, *({"$ref": each} for each in self._schemas.subtypes(reference))]
            for lead in self._leads(own):
                users[lead].append(reference)
            if self.among(self._read({"$ref": reference})):
                users[None].append(reference)
        return set(reachable(users[None], lambda reference: users[reference]))

    def _leads(self, schemas: list[Any]) -> Iterator[str | None]:
        """The references in these schemas, and None for each object with a credential."""
        for node in map(mapping, schemas):
            if reference := text(node.get("$ref")):
                yield reference
            if members := mapping(node.get("properties")):
                if self.among(self._read(node)):
                    yield None
                yield from self._leads(list(members.values()))
            for keyword in node.keys() & _HOLDS_SCHEMAS:
                yield from self._leads(listed(node[keyword]))

    def _is_credential(self, name: str, holder: Schema) -> bool:
        member = self._read(holder.properties[name])
        if self.is_password(member):
            return True
        if _SEVERAL_SECRETS.search(snake(name)):
            item = as_one(self._read(as_one(member).keywords.get("items")))
            return "array" in types_of(member) and "string" in item.types
        is_sure = _names_a_credential(name)
        if not (is_sure or name.lower() in _MAY_BE_A_CREDENTIAL):
            return False
        types = set(types_of(member))
        if (types and types <= {"boolean", "integer", "number"}) or member.keywords.get("enum"):
            return False
        listed_record = as_one(self._read(as_one(member).keywords.get("items"))).properties
        if "id" in listed_record:  # such as a user's tokens, whose own fields are judged
            return is_sure and not {"value", "key", "sha1"}.isdisjoint(
                map(str.lower, listed_record)
            )
        if (inner := as_one(member).properties) and not name.lower().endswith("tokens"):
            # Its own fields are judged one by one, but `value` says nothing without this name.
            vague = {"value", "key"} if name.lower().endswith("key") else {"value"}
            return is_sure and not vague.isdisjoint(map(str.lower, inner))
        if is_sure:
            return True
        words = text(member.keywords.get("description"))
        if _SAYS_PAGING.search(words):
            return False
        is_its_value = re.search(r"(access|api|auth)_(token|key)$", snake(holder.name))
        if is_its_value or _SAYS_CREDENTIAL.search(words):
            return True
        return name.lower() == "token" and not self._is_plain_token(holder)

    def _is_plain_token(self, holder: Schema) -> bool:
        """Whether a `token` marks a place in the list beside it, or is a word of some text."""
        names = list(map(snake, holder.properties))
        if any(map(_BESIDE_A_CREDENTIAL.fullmatch, names)):
            return False
        has_list = any("array" in types_of(self._read(each)) for each in holder.properties.values())
        return (has_list and "id" not in names) or any(map(_BESIDE_A_WORD.fullmatch, names))
