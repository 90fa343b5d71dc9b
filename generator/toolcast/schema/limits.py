"""How much work goes into explaining or repairing a value. docs/limits.md lists these."""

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
# So are smaller ones, for as long as they have taken over this share of the time, on average.
SLOW_SHARE = 0.01
SLOW_CREDIT_SECONDS = 10
PATTERN_STEPS = 1_000_000  # the engine's own limit on backtracking
