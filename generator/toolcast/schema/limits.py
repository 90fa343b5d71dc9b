"""Limits on the work of validating, explaining and repairing a value."""

VIOLATIONS = 20
ECHO_CHARS = 60
REPAIR_VALUES = 10_000
# Past any of these, only an input's first violation is looked for.
SMALL_INPUT_VALUES = 1_000
SMALL_INPUT_CHARS = 100_000
SMALL_INPUT_DEPTH = 16
# From these sizes, arguments are validated in another process. `costs.py` says which applies.
SLOW_RULE_BYTES = 2_048
MANY_VALUES_BYTES = 256 * 1024
# Smaller ones go there too while validating them takes over this share of the event loop's time.
SLOW_SHARE = 0.01
SLOW_CREDIT_SECONDS = 10
PATTERN_STEPS = 1_000_000  # the engine's own limit on backtracking
