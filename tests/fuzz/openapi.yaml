# Seeds for the `openapi` target: each version of OpenAPI, with as many of its features as fit.
- swagger: "2.0"
  info: {title: Files, version: "1"}
  host: files.example
  basePath: /v1
  schemes: [https]
  securityDefinitions: {basic: {type: basic}, key: {type: apiKey, in: query, name: key}}
  security: [{key: []}]
  parameters: {page: {name: page, in: query, type: integer, minimum: 1, default: 1}}
  definitions:
    File:
      required: [id]
      properties:
        id: {type: integer, format: int64, readOnly: true}
        parent: {$ref: "#/definitions/File"}
        size: {type: number, maximum: 9, exclusiveMaximum: true, x-nullable: true}
  paths:
    /files:
      get:
        operationId: listFiles
        tags: [files]
        parameters:
          - $ref: "#/parameters/page"
          - {name: per_page, in: query, type: integer, maximum: 50}
          - {name: ids, in: query, type: array, items: {type: string}, collectionFormat: pipes}
        responses:
          "200":
            headers: {Link: {type: string}}
            schema: {type: array, items: {$ref: "#/definitions/File"}}
    /files/{id}:
      parameters: [{name: id, in: path, required: true, type: string, pattern: '^[\w-.]+$'}]
      put:
        consumes: [multipart/form-data]
        parameters:
          - {name: file, in: formData, type: file, required: true}
          - {name: If-Match, in: header, type: string}
        responses: {"204": {description: Done.}, "409": {description: It has changed.}}
      patch:
        deprecated: true
        parameters: [{name: body, in: body, schema: {$ref: "#/definitions/File"}}]
        responses: {default: {schema: {$ref: "#/definitions/File"}}}
- openapi: 3.0.3
  info: {title: Shop API, version: "1", description: "Sells <b>pets</b>. See [more](#more)."}
  servers: [{url: "https://{region}.shop.example/v1", variables: {region: {default: eu, enum: [eu, us]}}}]
  security: [{bearer: []}, {}]
  components:
    securitySchemes:
      bearer: {type: http, scheme: bearer}
      oauth: {type: oauth2, flows: {clientCredentials: {tokenUrl: /token, scopes: {read: Read.}}}}
    schemas:
      Pet:
        oneOf: [{$ref: "#/components/schemas/Cat"}, {properties: {kind: {enum: [dog]}}}]
        discriminator: {propertyName: kind, mapping: {cat: "#/components/schemas/Cat"}}
      Cat:
        allOf:
          - {required: [kind], properties: {kind: {type: string, enum: [cat], example: cat}}}
          - properties:
              born: {type: string, format: date-time, nullable: true}
              secret: {type: string, writeOnly: true, minLength: 1, maxLength: 9}
              labels: {type: object, additionalProperties: {type: integer, multipleOf: 2}}
  paths:
    /pets:
      get:
        operationId: pets/list
        summary: List the pets
        security: [{oauth: [read]}]
        parameters:
          - {name: cursor, in: query, schema: {type: string}}
          - {name: limit, in: query, schema: {type: integer, default: 20}}
          - {name: filter, in: query, style: deepObject, explode: true, schema: {properties: {a: {type: boolean}}}}
          - {name: session, in: cookie, schema: {type: string}}
        responses:
          "200":
            content:
              application/json:
                schema:
                  properties:
                    data: {type: array, items: {$ref: "#/components/schemas/Pet"}}
                    next_cursor: {type: string}
    /pets/{id}.json:
      post:
        operationId: addPet
        parameters:
          - {name: id, in: path, required: true, schema: {type: string, format: uuid}}
          - {name: Idempotency-Key, in: header, schema: {type: string}}
        requestBody:
          required: true
          content: {application/json: {schema: {$ref: "#/components/schemas/Cat"}}}
        responses:
          "201": {content: {application/json: {schema: {$ref: "#/components/schemas/Cat"}}}}
          4XX: {description: Refused.}
- openapi: 3.1.0
  info: {title: Notes, version: "2"}
  servers: [{url: /api}]
  components:
    requestBodies:
      Note:
        content:
          application/x-www-form-urlencoded:
            schema:
              properties:
                text: {type: [string, "null"], examples: [hi]}
                pair: {type: array, prefixItems: [{const: 1}, true], uniqueItems: true, maxItems: 2}
                either: {anyOf: [{type: integer, exclusiveMinimum: 0}, {type: string, not: {const: a}}]}
  paths:
    /notes:
      post:
        requestBody: {$ref: "#/components/requestBodies/Note", description: The note.}
        responses: {"200": {content: {text/plain: {schema: {type: string}}}}}
    /notes/{name}/image:
      parameters: [{name: name, in: path, required: true, content: {application/json: {schema: {}}}}]
      get:
        parameters: [{name: offset, in: query, schema: {type: integer}}]
        responses: {"200": {content: {image/png: {}}}, "302": {description: Elsewhere.}}
      put:
        requestBody: {content: {application/octet-stream: {schema: {type: string, format: binary}}}}
        responses: {"202": {description: Taken.}}
      delete: {responses: {"204": {description: Gone.}}}
