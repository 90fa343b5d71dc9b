"""The checks that generated validators call. Each compiles its schema on first use."""

import copy
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, ParamSpec, TypeVar

from .costs import Cost
from .defaults import defaults_may_clash, with_defaults, with_integers
from .documents import close, compile_for_text, follow_pointer, subschemas
from .numbers import as_decimal, holds_digits
from .repair import Repair
from .shape import Shape
from .values import JsonObject, dumps, loads
from .violations import Violation, find_violations

P = ParamSpec("P")
T = TypeVar("T")

_NEGATING = {"not", "oneOf", "if", "maxContains"}
_SCALARS = frozenset({"string", "integer", "number", "boolean", "null"})


def construct(cls: Callable[P, T], /, *_: P.args, **fields: P.kwargs) -> T:
    """Make a frozen dataclass from all of its fields.

    This skips the class's `__init__`, which would take longer than validating the fields did.
    """
    instance: T = object.__new__(cls)  # type: ignore[arg-type]
    instance.__dict__.update(fields)
    return instance


class SchemaError(ValueError):
    """A value breaks its schema. The violations are worked out only when they are first read."""

    def __init__(self, shape: Shape, value: Any) -> None:
        self._shape = shape
        self.value = value

    @cached_property
    def violations(self) -> list[Violation]:
        return find_violations(self._shape, self.value)

    def __str__(self) -> str:
        return " ".join(violation.message(echo=False) for violation in self.violations)


class Checker:
    """Lets a handler check outside data, such as a fetched document, against a JSON Schema."""

    def __init__(self, schema: JsonObject) -> None:
        self._shape = Shape(schema)

    def problems(self, value: Any) -> list[str]:
        """Sentences that name the place and the rule, and do not quote the value."""
        return [found.message(echo=False) for found in find_violations(self._shape, value)]


class RepairPolicy(NamedTuple):
    """How invalid arguments are treated."""

    repairs: bool
    """Whether they are repaired at all."""
    only_reads: bool
    """Whether the tool only reads, so that a repair may guess."""


class Accepted(JsonObject):
    """Arguments that another process has validated, so that `accept` need not do it again."""

    def __init__(self, arguments: JsonObject, completed: JsonObject) -> None:
        super().__init__(arguments)
        self._completed = dumps(completed)

    def completed(self) -> JsonObject:
        return dict(loads(self._completed))


class Input:
    """A tool's input schema, as enforced."""

    def __init__(self, schema: JsonObject) -> None:
        self.schema = schema
        self.shape = Shape(schema)
        self.accept: Callable[[JsonObject], JsonObject] = self._compile_and_accept
        """Return the arguments with their defaults, or raise SchemaError if they are invalid."""

    def repair(
        self, arguments: JsonObject, *, drop_empty: bool = False, spell_integers: bool = False
    ) -> JsonObject:
        repair = Repair(drop_empty=drop_empty, spell_integers=spell_integers)
        repaired: JsonObject = repair.value([self.shape], arguments)
        return repaired

    def repair_and_parse(
        self, arguments: JsonObject, parse: Callable[[JsonObject], T], policy: RepairPolicy
    ) -> tuple[JsonObject, T]:
        """Parse the arguments, repairing them first if they are invalid as they are.

        Returns the arguments that were used, and what `parse` made of them.
        """
        try:
            return arguments, parse(arguments)
        except SchemaError:
            guesses = policy.repairs and policy.only_reads
            repair = Repair(
                drop_empty=guesses, spell_integers=guesses, only_long_numbers=not policy.repairs
            )
            if (repaired := repair.value([self.shape], arguments)) == arguments:
                raise
        return repaired, parse(repaired)

    @cached_property
    def cost(self) -> Cost:
        return Cost(self.schema)

    def extra(self, values: JsonObject) -> JsonObject:
        """The arguments that an open schema lets through without declaring them."""
        return {name: item for name, item in values.items() if name not in self.shape.properties}

    @cached_property
    def complete(self) -> Callable[[JsonObject], JsonObject]:
        """Like `accept`, for arguments that are known to be valid."""
        return _acceptor(self.shape, lambda _: True)

    def _compile_and_accept(self, arguments: JsonObject) -> JsonObject:
        # The bare validator takes Digits for no number, which does harm only if it then says yes.
        shape = self.shape
        negates = any(node.keys() & _NEGATING for _, node in subschemas(shape.root))
        self.accept = _acceptor(shape, shape.accepts if negates else shape.validator.is_valid)
        return self.accept(arguments)


def _acceptor(shape: Shape, is_valid: Callable[[Any], bool]) -> Callable[[JsonObject], JsonObject]:
    may_clash = defaults_may_clash(shape)
    defaults = shape.defaults
    integers = [name for name, child in shape.properties.items() if child.is_integer]
    # Most tools take scalars only, and need no walk.
    is_flat = not (may_clash or shape.variants) and all(
        step != "*" and child.types and child.types <= _SCALARS for step, child in shape.members()
    )

    def accept(arguments: JsonObject) -> JsonObject:
        if type(arguments) is Accepted:
            return arguments.completed()
        try:
            valid = is_valid(arguments)
        except ValueError:  # a lone surrogate, or Digits
            valid = False
        if not valid and not (holds_digits(arguments) and shape.accepts(arguments)):
            raise SchemaError(shape, arguments)
        if is_flat:
            values = defaults | arguments
            for name in integers:
                if type(values.get(name)) is float:
                    values[name] = int(as_decimal(values[name]))
            return values
        filled = with_defaults(shape, arguments)
        clashes = may_clash and not shape.accepts(filled)
        return dict(with_integers([shape], arguments if clashes else filled))

    return accept


class Output:
    """A tool's output schema, as enforced: the objects at `closed` allow no undeclared field."""

    def __init__(self, schema: JsonObject, closed: Sequence[str] = ()) -> None:
        self.schema = schema
        self.closed = closed
        self._text_checks: list[Callable[[bytes], bool]] = []

    @cached_property
    def enforced(self) -> JsonObject:
        """A copy of the schema in which the objects at `closed` refuse undeclared fields."""
        enforced = copy.deepcopy(self.schema)
        for place in self.closed:
            close(follow_pointer(enforced, place))
        return enforced

    @cached_property
    def shape(self) -> Shape:
        """The schema as it is published."""
        return Shape(self.schema)

    @cached_property
    def _shapes(self) -> list[Shape]:
        shapes = [Shape(self.enforced)]
        # A value may fit just one closed branch of a oneOf, and yet fit two of the published ones.
        if any("/oneOf/" in place for place in self.closed):
            shapes.append(self.shape)
        return shapes

    def accepts_text(self, data: bytes) -> bool:
        """Quickly validate a result that is JSON text already. If this fails, `check` says why."""
        if not self._text_checks:
            self._text_checks = [compile_for_text(shape.root).is_valid for shape in self._shapes]
        try:
            for is_valid in self._text_checks:
                if not is_valid(data):
                    return False
        except ValueError:  # NaN, or nesting deeper than this parser takes
            return False
        return True

    def check(self, result: Any) -> None:
        for shape in self._shapes:
            if not shape.accepts(result):
                raise SchemaError(shape, result)
