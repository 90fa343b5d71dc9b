# What the conformance suite calls, under the names that it expects.
format: 1
server: {name: fixtures, version: "1", handlers: "tests.interop.tools:Tools", contract: report}
errors:
  ON_PURPOSE: {when: The tool always fails., hint: Do not retry.}
tools:
  test_simple_text: {description: Gives text., content: {text: {}}}
  test_image_content: {description: Gives an image., content: {image: {}}}
  test_audio_content: {description: Gives a sound., content: {audio: {}}}
  test_embedded_resource: {description: Gives a file., content: {file: {}}}
  test_multiple_content_types:
    description: Gives text, an image and a file.
    content: {text: {}, image: {}, file: {}}
  test_input_required_result_elicitation:
    description: Asks for a name.
    ask:
      user_name: {message: 'What is your name?', fields: {name: {type: string}}}
  test_input_required_result_request_state:
    description: Asks for a yes.
    ask: &yes
      confirm: {message: Please confirm., fields: {ok: {type: boolean}}}
  test_input_required_result_tampered_state: {description: Asks for a yes., ask: *yes}
  test_input_required_result_multi_round:
    description: Asks twice.
    ask:
      step1: {message: 'What is your name?', fields: {name: {type: string}}}
      step2: {message: 'Which colour?', fields: {color: {type: string}}}
  test_elicitation:
    description: Asks who the user is.
    input: {message: {type: string}}
    ask:
      who: {message: '{message}', fields: {username: {type: string}, email: {type: string}}}
  test_elicitation_sep1034_defaults:
    description: Asks with a default of each type.
    ask:
      form:
        message: Are these right?
        fields:
          name: {type: string, default: John Doe}
          age: {type: integer, default: 30}
          score: {type: number, default: 95.5}
          status: {type: string, enum: [active, inactive, pending], default: active}
          verified: {type: boolean, default: true}
  test_elicitation_sep1330_enums:
    description: Asks for one choice, and for several.
    ask:
      form:
        message: Which?
        fields:
          untitledSingle: &option {type: string, enum: [option1, option2, option3]}
          untitledMulti: {type: array, items: *option}
  greet: {description: Greets at once., input: {name: {type: string}}}
  slow_compute:
    description: Takes its time.
    effect: read
    job: {}
    input: {seconds: {type: number}, label: {type: string, optional: true}}
  failing_job: {description: Fails after a second., job: {}, errors: [ON_PURPOSE]}
  protocol_error_job: {description: Fails unexpectedly., job: {}}
  confirm_delete:
    description: Asks once it is a task.
    job: {}
    input: {filename: {type: string}}
    ask:
      sure: {message: 'Delete {filename}?', fields: {confirm: {type: boolean}}}
  multi_input:
    description: Asks twice once it is a task.
    job: {}
    ask:
      first: {message: 'Which name?', fields: {name: {type: string, optional: true}}}
      second: {message: 'Sure?', fields: {confirm: {type: boolean, optional: true}}}
  test_tool_with_task:
    description: Asks before it is a task.
    output: {name: {type: string}}
    job: {}
    ask:
      user_name: {message: 'What is your name?', fields: {name: {type: string}}}
  test_error_handling: {description: Fails., errors: [ON_PURPOSE]}
  test_tool_with_progress: {description: Reports progress.}
  mirrored_header:
    description: Has an argument that clients repeat in a header.
    input:
      region: {type: string, x-mcp-header: Region}
  json_schema_2020_12_tool:
    description: Has a schema that uses the newer keywords.
    input_schema:
      $schema: https://json-schema.org/draft/2020-12/schema
      type: object
      $defs:
        address: {$anchor: addressDef, type: object, properties: {city: {type: string}}}
      properties:
        address: {$ref: "#/$defs/address"}
        email: {type: string}
        phone: {type: string}
      allOf:
        - anyOf: [{required: [email]}, {required: [phone]}]
      if: {required: [address]}
      then: {required: [phone]}
      else: {required: [email]}
      additionalProperties: false
resources:
  text: {uri: 'test://static-text', description: Holds text., mime: text/plain, file: not_applicable.toml}
  binary: {uri: 'test://static-binary', description: Holds an image., mime: image/png}
  data:
    uri: 'test://template/{id}/data'
    description: Holds its own ID.
    input: {id: {type: string}}
    output: {id: {type: string}}
prompts:
  test_simple_prompt: {description: Takes nothing., messages: [{user: A simple prompt.}]}
  test_prompt_with_arguments:
    description: Takes arguments.
    input:
      arg1: {type: string}
      arg2: {type: string}
      tone: {type: string, enum: [kind, blunt], default: kind}
    messages: [{user: 'Given {arg1} and {arg2}, be {tone}.'}]
  test_prompt_with_embedded_resource:
    description: Holds a resource.
    input: {resourceUri: {type: string}}
  test_prompt_with_image: {description: Holds an image.}
  test_input_required_result_prompt:
    description: Asks first.
    ask:
      user_context: {message: 'What is it about?', fields: {context: {type: string}}}
