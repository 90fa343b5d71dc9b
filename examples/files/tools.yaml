format: 1

server:
  name: files
  version: 0.1.0
  namespace: files
  instructions: >-
    Reads and edits the text files of one folder. Paths are relative to that folder. Files cannot
    be moved or deleted, and the user confirms each change.

config:
  root: {type: string, pattern: '^/', description: The full path of the one folder to serve.}
  server:
    type: array
    items: {type: string}
    default: [npx, -y, '@modelcontextprotocol/server-filesystem@2026.8.31']
    description: The command that starts the filesystem server.

upstreams:
  filesystem:
    command: ['{server}', '{root}']
    shared: true    # it keeps nothing but the files, which all callers share in any case

x-errors: &errors {ENOENT: NOT_FOUND, Parent directory does not exist: NOT_FOUND, Access denied: FORBIDDEN}

types:
  path:
    type: string
    maxLength: 500
    # No part may start with a dot, which also keeps out `..` and such files as `.env`.
    pattern: '^[^./~\\][^/\\]*(/[^./\\][^/\\]*)*$'
    examples: [notes/todo.md]
    description: A file's path within the folder. No part of it starts with a dot.
  text: {type: string, maxLength: 100000}

tools:
  list_folder:
    does: Lists the files and folders directly within one folder.
    use_when: You need to see what is there, or a file's exact name.
    avoid_when: You know the path; use {read_file}.
    returns: One line for each entry, which starts with [FILE] or [DIR].
    effect: read
    open_world: false
    paginate: {items: entries, default: 100, max: 200}
    forward: {tool: list_directory, errors: *errors}
    input:
      folder:
        type: string
        maxLength: 500
        pattern: '^(\.|[^./~\\][^/\\]*(/[^./\\][^/\\]*)*)$'
        examples: [notes]
        default: .
        to: path
        description: A folder's path, or a dot for the top one.
    output:
      entries:
        type: array
        items: {type: string}
        from: "lines(content)[?!starts_with(@, '[FILE] .') && !starts_with(@, '[DIR] .')]"
        untrusted: true
        description: The entries, apart from hidden ones.
    examples:
      - arguments: {folder: .}
        result: {entries: ['[DIR] notes', '[FILE] README.md']}

  read_file:
    does: Reads one text file.
    use_when: You need a file's text, as before an edit.
    avoid_when: You do not know its path; use {list_folder}.
    returns: The file's text.
    effect: read
    open_world: false
    forward: {tool: read_text_file, errors: *errors}
    input:
      path: {type: path}
      first_lines:
        type: integer
        minimum: 1
        maximum: 10000
        optional: true
        to: head
        description: Read only this many lines from the start.
    content:
      text: {untrusted: true}

  preview_edit:
    does: Shows what an edit would change in a file, and changes nothing.
    use_when: You want to check an edit, or show it to the user.
    avoid_when: You want to make the change; use {edit_file}.
    returns: The change as a unified diff.
    effect: read
    open_world: false
    forward: {tool: edit_file, fixed: {dryRun: true}, errors: *errors}
    input: &edit
      path: {type: path}
      edits:
        type: array
        minItems: 1
        maxItems: 20
        description: The replacements, which are made in turn.
        items:
          type: object
          fields:
            oldText: {type: text, minLength: 1, description: The exact text to replace.}
            newText: {type: text, description: What takes its place.}
    content:
      text: {untrusted: true}

  edit_file:
    does: Replaces pieces of text in one file.
    use_when: A part of an existing file must change.
    avoid_when: The file is new, or all of it changes; use {write_file}.
    returns: The change as a unified diff.
    effect: destructive
    open_world: false
    idempotency: {key: required}
    confirm: Edit {path}?
    forward: {tool: edit_file, fixed: {dryRun: false}, errors: *errors}
    input: *edit
    content:
      text: {untrusted: true}

  write_file:
    does: Writes a whole text file, in place of any that has this path.
    use_when: A new file is needed, or all of one changes.
    avoid_when: Only a part changes; use {edit_file}.
    returns: A line that says it is written.
    effect: destructive
    open_world: false
    idempotency: {key: required}
    confirm: Write {path}, and replace any file that is there?
    forward: {tool: write_file, errors: *errors}
    input:
      path: {type: path}
      text: {type: text, to: content, description: The file's whole text.}
    content:
      text: {untrusted: true}
