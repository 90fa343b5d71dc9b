format: 1
server: {name: drift, version: "2", contract: report, repair: false, max_result_chars: 99}
errors:
  BUSY: {when: Busy., hint: Wait.}
  FULL: {when: Full., hint: Tidy.}
accept: {nothing/at_all: It matches no change.}
tools:
  reused: {}
  new_name: {input: {name: {type: string}}}
  harmless: {effect: destructive, open_world: true, does: Two., deprecated: {use: dated}}
  dated: {deprecated: {use: harmless, sunset: 2039-01-01}}
  keyed: {effect: write, scopes: [admin], errors: [BUSY]}
  strong: {effect: write, idempotency: {key: required}}
  paged: {effect: read, output: {rows: {type: array}}}
  open: {input: {a: {type: string, optional: true}}}
  slow: {timeout: 30s}
  fields:
    input:
      narrowed: {type: string, maxLength: 5}
      changed: {type: integer, default: 2}
      added: {type: integer, default: 3}
    output: {widened: {type: number}}
