"""`from_claim`: adds the inputs that come from the caller's token to the valid arguments."""

import copy
from typing import Any

from ....schema.conversion import exact_conversions
from ....schema.defaults import with_defaults, with_integers
from ...contract.claims import Claim, claim_at
from ...handlers.invocation import Caller
from ...support.errors import Refusal
from ..call import Call


def check(call: Call) -> None:
    claims = call.tool.claims
    values = {name: _value(claim, call.caller) for name, claim in claims.items()}
    if isinstance(typed := call.typed_arguments, dict):
        typed = typed | values
    else:
        vars(typed).update({claims[name].attribute: value for name, value in values.items()})
    call.set_valid_arguments(call.arguments | values, typed)


def _value(claim: Claim, caller: Caller) -> Any:
    known = {"sub": caller.id, **caller.claims} if caller.authenticated else {}
    value = claim_at(known, claim.path)
    if value is None or value == "":
        raise _refusal(claim, "has none" if caller.authenticated else "has not signed in")
    # Some providers let users state any email address or phone number.
    if str(claim_at(known, f"{claim.path}_verified")).lower() == "false":
        raise _refusal(claim, "has one that the provider has not verified")
    # Only a whole number and its digits surely name the same one. "7.0" may be another than "7".
    same = [each for each in exact_conversions(value) if {type(each), type(value)} == {int, str}]
    for candidate in (value, *same, [value]):
        if claim.shape.accepts(candidate):
            return with_integers(
                [claim.shape], with_defaults(claim.shape, copy.deepcopy(candidate))
            )
    raise _refusal(claim, "has one that does not fit")


def _refusal(claim: Claim, why: str) -> Refusal:
    message = f"This needs the claim {claim.path} from the caller's token, and the caller {why}."
    return Refusal("FORBIDDEN", message)
