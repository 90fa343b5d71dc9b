# A server whose calls are jobs. Each run adds a line to the file that WORKS_LOG names.
format: 1
server:
  {name: works, version: "1", namespace: works, handlers: "tests.works.tools:Tools", contract: report}
errors:
  JAMMED: {when: The machine is jammed., hint: Clear it first., no_effect: true}
types:
  Label: {type: string, default: job, description: What the log calls this call.}
  Seconds: {type: number, default: 0, description: How long it takes.}
tools:
  report:
    does: Works out a report.
    effect: read
    open_world: false
    job: {wait: 300ms}
    errors: [JAMMED]
    rest: GET /report
    input: &usual
      label: {type: Label}
      seconds: {type: Seconds}
      jams: {type: boolean, default: false}
    output: &result
      label: {type: string, untrusted: true}
      caller: {type: string}
    examples:
      - {arguments: {}, result: {label: job, caller: local}}
  yearly_report:
    does: Works out a report, with the usual times.
    effect: read
    job: {}
    errors: [JAMMED]
    input: *usual
    output: *result
  outside_report:
    does: Works out a report from what others wrote.
    effect: read
    open_world: true
    job: {wait: 1s}
    input: *usual
    output: *result
  short_lived:
    does: Works out a report that is kept for a moment.
    effect: read
    job: {wait: 0s, ttl: 2s}
    timeout: 3s
    input: *usual
    output: *result
  secret_report:
    does: Works out a report for administrators.
    effect: read
    scopes: [admin]
    job: {wait: 0s}
    input: *usual
    output: *result
  draw:
    does: Draws a picture.
    effect: read
    job: {wait: 0s}
    input: *usual
    content: {image: {}, text: {untrusted: true}}
  ship:
    does: Ships a parcel, which no rollback undoes.
    effect: write
    idempotency: {key: optional}
    errors: [JAMMED]
    job: {wait: 300ms}
    input: *usual
    output: *result
  post:
    does: Posts a letter, from an async handler.
    effect: write
    idempotency: {key: required}
    rate_limit: 2/hour
    job: {wait: 0s}
    input: *usual
    output: *result
  wire:
    does: Wires money, under a key that is soon forgotten.
    effect: write
    idempotency: {key: required, ttl: 100ms}
    timeout: 1s
    job: {wait: 0s}
    input: *usual
    output: *result
  team_report:
    does: Works out a report on the caller's team.
    effect: read
    job: {wait: 0s}
    input:
      <<: *usual
      team: {type: string, from_claim: team}
    output: *result
  stamp:
    does: Stamps a row in the store, with no key.
    effect: write
    idempotency: {key: optional, transactional: true}
    job: {wait: 0s}
    input: *usual
    output: *result
  polish:
    does: Polishes, which may be done twice.
    effect: write
    idempotency: natural
    errors: [JAMMED]
    job: {wait: 300ms}
    input: *usual
    output: *result
  book:
    does: Books a row in the store.
    effect: write
    idempotency: {key: required, transactional: true}
    job: {wait: 100ms}
    input: *usual
    output: *result
  scrap:
    does: Scraps a machine, once the user agrees.
    effect: destructive
    idempotency: {key: optional, transactional: true}
    confirm: Scrap {label}?
    job: {wait: 300ms}
    input: *usual
    output: *result
  paint:
    does: Prepares, and then asks for a colour and a finish.
    effect: write
    job: {wait: 300ms}
    ask:
      colour: {message: 'Which colour?', fields: {name: {type: string}}}
      finish: {message: 'Which finish?', fields: {name: {type: string}}}
    input: *usual
    output: *result
  dismiss:
    does: Dismisses a worker at once, if the user agrees.
    effect: destructive
    confirm: Dismiss {label}?
    input: *usual
    output: *result
