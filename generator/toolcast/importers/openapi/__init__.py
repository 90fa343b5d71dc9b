"""From an OpenAPI document to a spec, and keeping the two in step.

`document` reads the file, and `excerpt` copies out what the selected operations need. All later
stages see only an excerpt: `convert` makes a spec of one, `update` merges the specs of an old and a
new one into the user's, and `check` compares the user's tools with one. `record` stores the last.
"""
