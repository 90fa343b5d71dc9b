"""Input schemas within the strict rules of a model API, for `--schema-profile`.

A profile changes only what is published, and how arguments are spelt. `Form.read` turns them back
into the arguments that they stand for, and those are validated against the full schema.
"""

from collections.abc import Sequence
from dataclasses import replace

from ..values import JsonObject
from .building import form_of
from .forms import Form
from .table import PROFILES, Profile, Totals, count_optional, count_unions

__all__ = ["PROFILES", "Form", "Profile", "form_of", "forms_of"]


def forms_of(schemas: Sequence[JsonObject], profile: Profile) -> list[Form]:
    """The forms of all the tools that are listed together.

    Where a request may have only so many optional fields, some tools require theirs and take null
    instead. That uses up unions, of which there may be only so many too. So do long integers,
    which are the first to go.
    """
    if profile.totals is None:
        return [form_of(schema, profile) for schema in schemas]
    forms = _within(profile.totals, schemas, profile)
    optional = sum(count_optional(form.schema) for form in forms)
    unions = sum(count_unions(form.schema) for form in forms)
    if optional <= profile.totals.optional and unions <= profile.totals.unions:
        return forms
    return _within(profile.totals, schemas, replace(profile, spells_long_integers=False))


def _within(totals: Totals, schemas: Sequence[JsonObject], profile: Profile) -> list[Form]:
    usual = [form_of(schema, profile) for schema in schemas]
    spare_optional = totals.optional - sum(count_optional(form.schema) for form in usual)
    spare_unions = totals.unions - sum(count_unions(form.schema) for form in usual)
    fitted = list(usual)
    for index, (schema, form) in enumerate(zip(schemas, usual, strict=True)):
        if spare_optional < 0:
            other = form_of(schema, replace(profile, requires_all=True))
            if (cost := count_unions(other.schema) - count_unions(form.schema)) <= spare_unions:
                fitted[index] = other
                spare_optional += count_optional(form.schema)
                spare_unions -= cost
    return fitted if spare_optional >= 0 else usual
