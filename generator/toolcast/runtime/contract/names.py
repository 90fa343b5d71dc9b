"""The names of the tools that toolcast adds, and of the fields that it adds to others."""

SEARCH_TOOLS, GET_JOB, CANCEL_JOB = "search_tools", "get_job", "cancel_job"
EFFECTS = ("read", "write", "destructive")
"""From the mildest to the gravest."""
GATEWAYS = {f"call_{effect}_tool": effect for effect in EFFECTS}
"""The tools through which others are called under `--search`, each with its effect."""

ADDED_BY_HOST = "wait_for_previous"
"""Gemini CLI adds this argument to every schema, and then passes it on."""
KEY_FIELD = "idempotency_key"
KEY_PLACEHOLDER = "<a new UUID>"
"""What an example shows in place of a key, since models copy examples."""
WAIT_FIELD = "timeout_seconds"
UNTRUSTED_FIELD = "untrusted_fields"
INVALID_FIELD = "invalid_fields"
INCOMPLETE_FIELD = "incomplete"
CHANGED_FIELD = "changed_fields"
IGNORED_FIELD = "ignored_arguments"
EXACT_FIELD = "exact_numbers"
SPELT_FIELD = "spelt_out"
ADDED_FIELDS = (UNTRUSTED_FIELD, INVALID_FIELD, "next_cursor")
"""The fields that toolcast itself may add to an output schema."""
NOTE_FIELDS = (
    *(UNTRUSTED_FIELD, INVALID_FIELD, INCOMPLETE_FIELD, CHANGED_FIELD, IGNORED_FIELD),
    *(EXACT_FIELD, SPELT_FIELD, "upstream_message"),
)
"""All that a result may say about itself."""

UNTRUSTED_KEY = "toolcast/untrusted"
"""In a block's `_meta`, this marks content that others wrote."""
