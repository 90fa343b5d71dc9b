x-usual: &usual
  use_when: You need it.
  avoid_when: You do not.
  returns: The rows that are left.
  open_world: false
  output:
    count: {type: integer, description: How many rows there are now.}

tools:
  erase:
    <<: *usual
    does: Takes one sketch off the table, and notes that.
    effect: destructive
    idempotency: {key: optional, transactional: true}
    confirm: Erase {name} for good?
    rest: POST /erase
    input:
      name: {type: name}
  export:
    <<: *usual
    does: Notes a print run, in a layout that the user picks.
    effect: write
    idempotency: {key: optional, transactional: true}
    rate_limit: 5/hour
    ask:
      layout:
        message: Which layout?
        fields:
          style: {type: string, enum: [short, full], default: short}
          copies: {type: integer, minimum: 1, maximum: 9, multipleOf: 1}
      cover: {message: 'With a cover?', fields: {wanted: {type: boolean}}}
  wipe:
    <<: *usual
    does: Clears the whole table.
    effect: destructive
    idempotency: natural
    toolset: admin
    confirm: {message: 'Wipe it all?', otherwise: proceed}
