x-usual: &usual
  use_when: You need it.
  avoid_when: You want them all gone; use {wipe}.
  returns: What it says.
  effect: read
  open_world: false

tools:
  describe:
    <<: *usual
    does: Gives what a visitor wrote, in words.
    max_result_chars: 300
    input:
      text: {type: string, maxLength: 9999, description: 'The words. See {wipe} too.'}
    content: {text: {description: The words., untrusted: true}}
    examples: [{arguments: {text: Hi}, content: {text: Hi}}]
  draw:
    <<: *usual
    does: Plots some points as a chart.
    toolset: drawing
    rest: POST /draw
    input:
      points: {type: integer, minimum: 0, maximum: 999, description: How many.}
    output:
      points: {type: integer, description: How many were drawn.}
    content: {image: {description: The chart., mime: [image/png], max_bytes: 100}}
    examples: [{arguments: {points: 2}, result: {points: 2}, content: {image: iVBORw==}}]
  bundle:
    <<: *usual
    does: Packs a sound with its notes and an address.
    toolset: drawing
    content: {audio: {}, file: {mime: [text/*]}, link: {}}
  whoami:
    <<: *usual
    does: Tells what the handler knows of this request.
    content: {text: {}}
