# A server whose handlers misbehave on request.
format: 1
server:
  name: lab
  version: "1"
  namespace: lab
  handlers: tests.lab.tools:Tools
  contract: report
  ignore_arguments: [toolCallId]
  max_result_chars: 20000
  token_env: LAB_TOKEN
errors:
  REFUSED: {when: It was refused., hint: "Try {echo}."}
  BUSY: {when: It is busy., hint: Wait., retryable: true, retry_after: 2s}
  TOO_LONG: {when: It is too long., hint: Shorten it.}
removed: {shout: echo}
x-acting: &acting
  effect: write
  timeout: 600ms
  errors: [REFUSED, BUSY]
  input:
    do: {type: string, default: ok}
    seconds: {type: number, default: 0}
    mark: {type: string, optional: true}
  output:
    run: {type: integer}
    note: {optional: true}
tools:
  echo:
    effect: read
    rest: GET /v1/echo/{text}
    input: &echoed
      text: {type: string, maxLength: 10, error: TOO_LONG, optional: true}
      secret: {type: string, maxLength: 3, untrusted: true, optional: true}
      count: {type: integer, minimum: 1, maximum: 50, default: 5}
      doc: {type: object, additionalProperties: {type: string}, untrusted: true, optional: true}
      ratio: {type: number, optional: true}
      flag: {type: boolean, optional: true}
      mode: {type: string, enum: [low, high], optional: true}
      maybe: {type: [string, null], optional: true}
      tags: {type: array, items: {type: string}, optional: true}
      either: {anyOf: [{type: array, items: {type: string}}, {type: "null"}], optional: true}
      box: {optional: true, fields: {size: {type: integer, default: 3}}}
  echo_write: {effect: write, input: *echoed}
  act: {<<: *acting, rest: POST /v1/act}
  act_async: *acting
  outside: {<<: *acting, open_world: true}
  once: {<<: *acting, idempotency: {key: optional, ttl: 1h}, rest: POST /v1/once}
  once_async: {<<: *acting, idempotency: {key: required}}
  atomic: {<<: *acting, idempotency: {key: required, transactional: true}}
  atomic_slow: {<<: *acting, timeout: 20s, idempotency: {key: required, transactional: true}}
  brief: {<<: *acting, idempotency: {key: required, transactional: true, ttl: 200ms}}
  limited: {<<: *acting, idempotency: {key: optional}, rate_limit: 2/2s, rest: POST /v1/limited}
  peek: {<<: *acting, effect: read}
  wait: {effect: read, input: {seconds: {type: number}}}
  wait_plain: {effect: read, input: {seconds: {type: number}}}
  tenant: {effect: read}
  fork: {effect: read, timeout: 20s}
  marks: {effect: read, output: {marks: {type: array, items: {type: string}}}}
  whoami: {effect: read}
  admin: {effect: read, scopes: [admin]}
  picky:
    effect: read
    input:
      short: {type: string, maxLength: 64, pattern: '(?=.*\d)a', optional: true}
      long: {type: string, pattern: '(?=.*\d)a', optional: true}
      plain: {type: string, pattern: '^[a-z]*(?<!x)$', optional: true}
      numbers: {type: array, uniqueItems: true, items: {type: integer}, default: []}
  blocks: {effect: read}
  rows: &rows
    effect: read
    paginate: {items: rows, default: 4, max: 50}
    input:
      fill: {type: string, default: x}
      width: {type: integer, default: 1}
    output:
      rows:
        type: array
        items: {fields: {n: {type: integer}, text: {type: string, untrusted: true}}}
  rows_brief: {<<: *rows, paginate: {items: rows, default: 4, ttl: 100ms}}
