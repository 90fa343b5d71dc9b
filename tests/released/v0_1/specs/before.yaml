# Against after.yaml, this gives every kind of change that `diff` reports between two specs.
format: 1
server: {name: drift, version: "1", contract: report, ignore_arguments: [x], token_env: A}
errors:
  BUSY: {when: Busy., hint: Wait., retryable: true}
  FULL: {when: Full., hint: Tidy.}
removed: {reused: null}
tools:
  gone: {input: {gone: {type: string}}}
  old_name: {input: {name: {type: string}}}
  harmless: {effect: read, open_world: false, does: One.}
  dated: {deprecated: {use: harmless, sunset: 2040-01-01}}
  keyed: {effect: write, idempotency: {key: optional}, rest: POST /a}
  strong: {effect: write, idempotency: {key: required, transactional: true}, rate_limit: 1/day}
  paged: {effect: read, paginate: {items: rows}, output: {rows: {type: array}}}
  open: {input_schema: {type: object, properties: {a: {type: string}}}}
  expired: {deprecated: {use: harmless, sunset: 2020-01-01}, input: {expired: {type: string}}}
  slow: {timeout: 1.5 m}
  by_second: {rate_limit: 1/second, timeout: 500ms}
  by_minute: {rate_limit: 60 / minute, timeout: 2.5}
  by_hour: {rate_limit: 9/hour, timeout: 1h, rest: "DELETE /v1/a.b/{id}", input: {id: {}}}
  by_span: {rate_limit: 5/10s, timeout: 1d, scopes: ["api://notes/.default"]}
  fields:
    input:
      narrowed: {type: string, maxLength: 9, error: FULL}
      removed: {type: string, optional: true}
      changed: {type: integer, default: 1}
      added: {type: integer, optional: true}
    output: {widened: {type: integer}, removed: {type: integer}}
