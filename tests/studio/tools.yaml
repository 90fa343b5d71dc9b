# A server with content, toolsets, questions, resources, prompts and a hook. It passes every rule.
format: 1
include: [tools/*.yaml]

server:
  name: studio
  version: "1"
  namespace: studio
  title: Sketch Studio
  icons: [{src: 'https://example.com/studio.png', mimeType: image/png}]
  instructions: Keeps sketches. To start afresh, call {wipe}. Draw with {draw}.
  handlers: tests.studio.tools:Tools
  errors: [CLOSED]

toolsets:
  drawing: {description: Pictures and sounds.}
  admin: {description: Destructive upkeep., default: false}

types:
  name: {type: string, minLength: 1, maxLength: 300, description: The sketch's name.}

errors:
  CLOSED: {when: The studio is closed., hint: 'Come back later, or use {wipe}.'}

resources:
  guide:
    uri: studio://guide
    does: Explains how sketches are kept.
    mime: text/markdown
    file: guide.md
  sketch:
    uri: 'studio://sketch/{+name}{?times}'
    does: Holds what a visitor wrote on one.
    mime: text/plain
    untrusted: true
    max_result_chars: 200
    input:
      name: {type: name}
      times: {type: integer, minimum: 1, maximum: 999, default: 1, description: How often.}
  size:
    uri: 'studio://size/{unit}'
    does: Tells how large the paper is.
    input:
      unit: {type: string, enum: [cm, inch], description: The unit.}
    output:
      width: {type: integer, description: The width.}
  logo: {uri: 'studio://logo', does: Shows the emblem., mime: image/png, toolset: drawing}
  ledger: {uri: 'studio://ledger', does: Lists payments., mime: text/csv, scopes: [books]}

prompts:
  review:
    does: Asks for an opinion of one sketch.
    input:
      name: {type: name}
      tone: {type: string, enum: [kind, blunt, brief], default: kind, description: The manner.}
    messages:
      - user: 'Review {name}, after {describe}. Be {tone}. Answer as {"mark": \{n}}.'
      - assistant: I will.
  compare:
    does: Puts a picture beside a question.
    input:
      count: {type: integer, minimum: 1, maximum: 3, description: How many pictures.}
  start_over:
    does: Leads through clearing the table.
    messages: [{user: 'Call {wipe}.'}]
