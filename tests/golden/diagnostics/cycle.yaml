format: 1
server: {name: a, version: "1"}
types:
  a: {anyOf: [{type: b}, {type: string}]}
  b: {type: a}
tools: {}
