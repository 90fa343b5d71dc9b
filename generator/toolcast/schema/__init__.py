"""JSON values and JSON Schemas. Both the generator and the runtime use this package.

The modules that a server loads import `jsonschema_rs` only when they first use it. A host starts
and lists every server that it has, though it may never call most of them.
"""
