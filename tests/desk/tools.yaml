# A server whose results are too large for hosts, hide characters, or come in several blocks.
format: 1
server: {name: desk, version: "1", handlers: "tests.desk.tools:Tools", contract: report}
errors:
  BUILD_FAILED:
    when: The build failed.
    hint: Mend the first error, and build again.
    exceptions: [tests.desk.tools.BuildError]
tools:
  rows:
    description: Lists 300 rows.
    effect: read
    rest: GET /rows
    paginate: {items: rows, default: 100}
    input:
      fill: {type: string, default: x}
      width: {type: integer, default: 400}
      first_id: {type: integer, default: 0}
      manner:
        type: string
        enum: [right, ignores_limit, never_pages, by_number, by_named_number]
        default: right
    output:
      rows:
        type: array
        items: {fields: {id: {type: integer}, note: {type: string, untrusted: true}}}
  post:
    description: Posts a text, and gives it back in every kind of place.
    effect: write
    rest: POST /post
    idempotency: {key: optional}
    input:
      text: {type: string}
    output:
      own: {type: string}
      body: {type: string, untrusted: true}
      short: {type: string, maxLength: 12, untrusted: true}
      by_name: {type: object, additionalProperties: {type: string, untrusted: true}}
      open: {type: object, untrusted: true}
    content:
      text: {untrusted: true}
      link: {untrusted: true}
  latin:
    description: Gives a word whose pattern leaves no way to show a soft hyphen.
    effect: read
    output:
      word: {type: string, pattern: '^[a-z\u00ad]+$', untrusted: true}
  hyphenated:
    description: Gives a word whose pattern even demands one.
    effect: read
    output:
      word: {type: string, pattern: '\u00ad', untrusted: true}
  bundle:
    description: Gives a number, a text, a file, a link and an image.
    effect: read
    input: &with_image {image: {type: boolean, default: true}}
    output: {n: {type: integer}}
    content: &everything {text: {}, file: {}, link: {}, image: {}}
  closed:
    description: The same, under a schema that allows no other member.
    effect: read
    input: *with_image
    output_schema:
      type: object
      properties: {n: {type: integer}}
      required: [n]
      additionalProperties: false
    content: *everything
  sealed:
    description: Gives a number, under a schema that has no room for a note.
    effect: read
    output_schema: {type: object, properties: {n: {type: integer}}, additionalProperties: false}
  names:
    description: Gives a list, which has no room for a note.
    effect: read
    output_schema: {type: array, items: {type: string}}
  clash:
    description: Has fields with the names that toolcast would use.
    effect: read
    output:
      incomplete: {type: boolean}
      content: {type: string}
  build:
    description: Fails with much to say.
    effect: read
    errors: [BUILD_FAILED]
    input:
      line: {type: string}
