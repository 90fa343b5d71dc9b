"""Whether one schema allows every value that another does, as `jsonschema_rs` works it out."""
