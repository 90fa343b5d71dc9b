"""Makes a spec from an OpenAPI document, and keeps the spec in step with later versions of it.

`document` reads the file, and `excerpt` copies out what the selected operations need. All later
stages see only an excerpt. `convert` makes a spec from it. `update` converts an old and a new
excerpt, and merges the difference into the user's spec. `check` finds where the user's tools no
longer fit. `lock` stores the latest excerpt beside the spec.
"""
