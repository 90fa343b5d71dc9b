"""JSON values and JSON Schemas. Both the generator and the runtime use this package."""
