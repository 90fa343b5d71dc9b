format: 1
server: {name: notes, version: "1", contract: report, handlers: "notes_handlers:Tools"}
tools:
  edit_note:
    description: Changes the fields that are given.
    effect: write
    input:
      title: {type: string, optional: true, description: The new title.}
      body: {type: string, optional: true, description: The new text.}
      due: {type: [string, "null"], optional: true, description: The new date. Null removes it.}
    output:
      got: {type: object}
