# An MCP server for Gitea, with no handler code. After a change, run `toolcast generate`.
format: 1

server:
  name: gitea
  version: "0.1.0"
  namespace: gitea
  instructions: >-
    Works with the repositories, issues and files on one Gitea, as the user who owns the token.
    If you do not know a repository's owner and name, start with {search_repos}.
  registry:
    name: com.example/gitea
    description: Read and change the issues, comments and labels on a Gitea, and read its files.
    package: gitea-mcp

config:
  url:
    type: string
    format: uri
    description: Where Gitea runs, such as https://git.example.com.
  token:
    type: string
    secret: true
    description: An access token that can read repositories and write issues.

upstream:
  url: '{url}/api/v1'
  headers: {Authorization: 'token {token}'}
  message: message

toolsets:
  issues: {description: 'Issues, their comments and labels.'}
  code: {description: Files and commits.}
  cleanup: {description: Deleting issues., default: false}

types:
  owner:
    type: string
    pattern: '^[A-Za-z0-9][A-Za-z0-9._-]*$'
    maxLength: 40
    description: The user or organisation that owns the repository.
    examples: [acme]
  repo:
    type: string
    pattern: '^[A-Za-z0-9._-]+$'
    maxLength: 100
    description: The repository's name, without its owner.
    examples: [website]
  issue_number:
    type: integer
    minimum: 1
    maximum: 2147483647
    description: The issue's number within its repository.
  state:
    type: string
    enum: [open, closed]
    description: Whether the issue still needs work.
  title:
    type: string
    minLength: 1
    maxLength: 255
    description: The issue's title, on one line.
  markdown: {type: string, maxLength: 30000}
  ref:
    type: string
    minLength: 1
    maxLength: 255
    pattern: '^[^\s~^:?*\\]+$'
    description: A branch, a tag or a commit's hash.
    examples: [main]
  login: {type: string, from: user.login, untrusted: true, description: Who wrote it.}
  link: {type: string, format: uri, from: html_url, description: Its page for people.}
  label_names:
    type: array
    maxItems: 100
    items: {type: string}
    from: 'labels[:100].name'
    untrusted: true
    description: The names of the issue's labels.

errors:
  REPO_ARCHIVED:
    when: The repository is archived, so nothing in it can change.
    hint: Tell the user that its owner would have to unarchive it.

tools:
  search_repos:
    title: Search repositories
    does: Finds the repositories that the user can see, by words in their name.
    use_when: You need a repository's owner and name for any other tool.
    avoid_when: You know both already; go straight to {list_issues}, or use {list_files}.
    returns: One page of repositories, in order of name.
    effect: read
    paginate: {items: repos}
    http:
      request: GET /repos/search
      paging: {page: page, size: limit}
    input:
      query:
        type: string
        maxLength: 100
        optional: true
        to: query.q
        description: Part of the name. Leave it out to list every repository.
    output:
      total: {type: integer, from_header: X-Total-Count, description: How many match in all.}
      repos:
        type: array
        from: data
        description: This page.
        items:
          type: object
          fields:
            owner: {type: string, from: owner.login, untrusted: true, description: Its owner.}
            repo: {type: string, from: name, untrusted: true, description: Its name.}
            description: {type: string, untrusted: true, description: What it is for.}
            default_branch: {type: string, untrusted: true, description: Its main branch.}
            archived: {type: boolean, description: Whether it refuses all changes.}
    examples:
      - arguments: {query: web}
        result:
          total: 1
          repos:
            - {owner: acme, repo: website, description: '', default_branch: main, archived: false}

  list_issues:
    title: List or search issues
    does: Lists a repository's issues, newest first, or those that match some words or labels.
    use_when: You need an issue's number, or want to check for a duplicate before {create_issue}.
    avoid_when: You know the number and need the issue's text; use {get_issue}.
    returns: One page of issues without their text, and how many match. Pull requests are left out.
    toolset: issues
    effect: read
    paginate: {items: issues}
    http:
      request: GET /repos/{owner}/{repo}/issues
      fixed: {query: {type: issues}}
      paging: {page: page, size: limit}
    input:
      owner: {type: owner}
      repo: {type: repo}
      state:
        type: string
        enum: [open, closed, all]
        default: open
        description: Which issues to list.
      search:
        type: string
        maxLength: 200
        optional: true
        to: query.q
        description: Words in the title, the text or a comment. If omitted, all issues match.
      labels:
        type: array
        items: {type: string, minLength: 1, maxLength: 50}
        maxItems: 10
        optional: true
        style: comma
        description: Names from {list_labels}; unknown ones are ignored. If omitted, any will do.
    output:
      total: {type: integer, from_header: X-Total-Count, description: How many match in all.}
      issues:
        type: array
        from: '@'
        description: This page.
        items:
          type: object
          fields:
            number: {type: issue_number}
            title: {type: string, untrusted: true, description: The issue's title.}
            state: {type: state}
            author: {type: login}
            labels: {type: label_names}
            comments: {type: integer, description: How many comments it has.}
    examples:
      - arguments: {owner: acme, repo: website, labels: [bug]}
        result:
          total: 1
          issues:
            - {number: 1, title: Logo is blurry, state: open, author: acme, labels: [bug], comments: 0}

  get_issue:
    title: Read an issue
    does: Reads one issue in full, without its comments.
    use_when: You have an issue's number and need its text, or are about to use {edit_issue}.
    avoid_when: You want the discussion below it; use {list_comments}.
    returns: The issue.
    toolset: issues
    effect: read
    http:
      request: GET /repos/{owner}/{repo}/issues/{number}
    input: &one_issue
      owner: {type: owner}
      repo: {type: repo}
      number: {type: issue_number}
    output:
      number: {type: issue_number}
      title: {type: string, untrusted: true, description: The issue's title.}
      body: {type: string, untrusted: true, description: Its text as Markdown.}
      state: {type: state}
      author: {type: login}
      labels: {type: label_names}
      assignees:
        type: array
        maxItems: 100
        items: {type: string}
        from: 'assignees[:100].login'
        optional: true
        untrusted: true
        description: Who is working on it. Absent if nobody is.
      updated_at: {type: string, format: date-time, description: When it last changed.}
      url: {type: link}
    examples:
      - arguments: {owner: acme, repo: website, number: 1}
        result:
          number: 1
          title: Logo is blurry
          body: It is scaled up on the home page.
          state: open
          author: acme
          labels: [bug]
          updated_at: '2026-01-05T09:30:00Z'
          url: https://git.example.com/acme/website/issues/1

  create_issue:
    title: Open an issue
    does: Opens a new issue in a repository, and notifies the people who watch it.
    use_when: The user wants a bug or a task recorded, and {list_issues} shows none like it.
    avoid_when: The issue exists already; use {add_comment} or {edit_issue}.
    returns: The new issue's number and link.
    toolset: issues
    effect: write
    idempotency: {key: required}
    http:
      request: POST /repos/{owner}/{repo}/issues
      errors: {423: REPO_ARCHIVED}
    input:
      owner: {type: owner}
      repo: {type: repo}
      title: {type: title}
      body: {type: markdown, optional: true, description: Markdown text. Empty if omitted.}
    output:
      number: {type: issue_number}
      url: {type: link}
    examples:
      - arguments:
          owner: acme
          repo: website
          title: Footer link is broken
          idempotency_key: 7c9e6679-7425-40de-944b-e07fc1f90ae7
        result: {number: 2, url: 'https://git.example.com/acme/website/issues/2'}

  edit_issue:
    title: Edit, close or reopen an issue
    does: Replaces an issue's title, text or state. What you leave out stays as it is.
    use_when: The user wants an issue closed, reopened or reworded.
    avoid_when: You only have something to add; use {add_comment}, or {add_labels} for labels.
    returns: The issue's title and state after the change.
    toolset: issues
    effect: write
    idempotency: natural
    http:
      request: PATCH /repos/{owner}/{repo}/issues/{number}
      errors: {423: REPO_ARCHIVED}
    input:
      <<: *one_issue
      title: {type: title, optional: true, description: The new title. Unchanged if omitted.}
      body: {type: markdown, optional: true, description: All its text. Unchanged if omitted.}
      state: {type: state, optional: true, description: The new state. Unchanged if omitted.}
    output:
      title: {type: string, untrusted: true, description: The issue's title.}
      state: {type: state}
    examples:
      - arguments: {owner: acme, repo: website, number: 1, state: closed}
        result: {title: Logo is blurry, state: closed}

  list_comments:
    title: List comments
    does: Lists the comments on one issue, oldest first.
    use_when: You need what people have said about an issue, as before {add_comment}.
    avoid_when: You need the issue's own text; use {get_issue}.
    returns: One page of comments.
    toolset: issues
    effect: read
    paginate: {items: comments}
    http:
      request: GET /repos/{owner}/{repo}/issues/{number}/comments  # Gitea does not page these
    input: *one_issue
    output:
      comments:
        type: array
        from: '@'
        description: This page.
        items:
          type: object
          fields:
            author: {type: login}
            body: {type: string, untrusted: true, description: The comment as Markdown.}
            created_at: {type: string, format: date-time, description: When it was written.}
    examples:
      - arguments: {owner: acme, repo: website, number: 1}
        result:
          comments: [{author: acme, body: Seen on phones too., created_at: '2026-01-05T09:31:00Z'}]

  add_comment:
    title: Comment on an issue
    does: Adds a comment to an issue, and notifies the people who follow it.
    use_when: The user wants to reply on an issue, or to record progress there.
    avoid_when: The issue's own text is wrong; use {edit_issue}.
    returns: A link to the new comment.
    toolset: issues
    effect: write
    idempotency: {key: required}
    http:
      request: POST /repos/{owner}/{repo}/issues/{number}/comments
      errors: {423: REPO_ARCHIVED}
    input:
      <<: *one_issue
      body: {type: markdown, minLength: 1, description: The comment as Markdown.}
    output:
      url: {type: link}
    examples:
      - arguments:
          owner: acme
          repo: website
          number: 1
          body: Fixed in the next release.
          idempotency_key: 16fd2706-8baf-433b-82eb-8c7fada847da
        result: {url: 'https://git.example.com/acme/website/issues/1#issuecomment-7'}

  list_labels:
    title: List labels
    does: Lists the labels that a repository defines for its issues.
    use_when: You need exact label names for {add_labels} or {list_issues}.
    avoid_when: You want the labels that one issue carries; use {get_issue}.
    returns: One page of labels.
    toolset: issues
    effect: read
    paginate: {items: labels, default: 50}
    http:
      request: GET /repos/{owner}/{repo}/labels
      paging: {page: page, size: limit}
    input:
      owner: {type: owner}
      repo: {type: repo}
    output:
      labels:
        type: array
        from: '@'
        description: This page.
        items:
          type: object
          fields:
            name: {type: string, untrusted: true, description: The label's name.}
            description: {type: string, untrusted: true, description: What it means.}
    examples:
      - arguments: {owner: acme, repo: website}
        result:
          labels: [{name: bug, description: Something is not working}]

  add_labels:
    title: Label an issue
    does: Adds labels to an issue, and keeps those that it has.
    use_when: The user wants an issue sorted under labels that {list_labels} shows.
    avoid_when: The label does not exist yet. Gitea would skip it without an error.
    returns: All the labels that the issue now has.
    toolset: issues
    effect: write
    idempotency: natural
    http:
      request: POST /repos/{owner}/{repo}/issues/{number}/labels
      errors: {423: REPO_ARCHIVED}
    input:
      <<: *one_issue
      labels:
        type: array
        items: {type: string, minLength: 1, maxLength: 50}
        minItems: 1
        maxItems: 20
        description: The names of the labels to add.
    output:
      labels: {type: label_names, from: '[:100].name'}
    examples:
      - arguments: {owner: acme, repo: website, number: 1, labels: [bug]}
        result: {labels: [bug]}

  list_files:
    title: List files
    does: Lists every file and folder in a repository, at one branch, tag or commit.
    use_when: You need a path for {read_file}, or an overview of a repository.
    avoid_when: You know the path already; use {read_file}.
    returns: One page of paths.
    toolset: code
    effect: read
    paginate: {items: entries, default: 100, max: 500}
    http:
      request: GET /repos/{owner}/{repo}/git/trees/{ref}
      fixed: {query: {recursive: true}}
      paging: {page: page, size: per_page}
    input:
      owner: {type: owner}
      repo: {type: repo}
      ref: {type: ref, default: HEAD}
    output:
      entries:
        type: array
        from: tree
        description: This page.
        items:
          type: object
          fields:
            path: {type: string, untrusted: true, description: The path from the top folder.}
            is_file: {type: boolean, from: "type == 'blob'", description: False for a folder.}
    examples:
      - arguments: {owner: acme, repo: website}
        result:
          entries: [{path: README.md, is_file: true}]

  read_file:
    title: Read a file
    does: Reads one text file in a repository.
    use_when: You need what a file says, such as the code that an issue speaks of.
    avoid_when: The path is a folder, or you do not know it; use {list_files}.
    returns: The file's size and text. A file that is not UTF-8 has no text.
    toolset: code
    effect: read
    http:
      request: GET /repos/{owner}/{repo}/contents/{+path}
    input: &one_file
      owner: {type: owner}
      repo: {type: repo}
      path:
        type: string
        minLength: 1
        maxLength: 500
        description: The file's path from the top folder, with no slash before it.
        examples: [docs/install.md]
      ref:
        type: ref
        optional: true
        description: A branch, a tag or a commit's hash. If omitted, the main branch is read.
    output:
      size: {type: integer, description: Its length in bytes.}
      text:
        type: string
        from: base64_text(content)
        optional: true
        untrusted: true
        description: Its content.
    examples:
      - arguments: {owner: acme, repo: website, path: README.md}
        result: {size: 9, text: '# website'}

  show_commit:
    title: Show a commit's changes
    does: Shows what one commit changed, as a unified diff.
    use_when: An issue or a comment names a commit, and you need to see what it did.
    avoid_when: You need a whole file as it is now; use {read_file}.
    returns: The diff. A long one is cut short.
    toolset: code
    effect: read
    http:
      request: GET /repos/{owner}/{repo}/git/commits/{sha}.diff
    input:
      owner: {type: owner}
      repo: {type: repo}
      sha:
        type: string
        pattern: '^[0-9a-f]{7,64}$'
        description: The commit's hash, or its first seven or more digits.
        examples: [3f1c9ab]
    content:
      text: {description: One section for each changed file., untrusted: true}
    examples:
      - arguments: {owner: acme, repo: website, sha: 3f1c9ab}
        content:
          text: |
            diff --git a/README.md b/README.md
            @@ -1 +1 @@
            -# site
            +# website

  delete_issue:
    title: Delete an issue
    does: Deletes an issue with all its comments. Only the repository's administrators may.
    use_when: The user wants an issue gone altogether, such as one that is spam.
    avoid_when: The work is done or not wanted; close it with {edit_issue}.
    returns: That it is gone.
    toolset: cleanup
    effect: destructive
    idempotency: natural
    confirm: Delete issue {number} of {owner}/{repo}, with its comments, for good?
    http:
      request: DELETE /repos/{owner}/{repo}/issues/{number}
    input: *one_issue
    output:
      success: {type: boolean, from: '`true`', description: Always true.}
    examples:
      - arguments: {owner: acme, repo: website, number: 1}
        result: {success: true}

resources:
  file:
    uri: 'gitea://{owner}/{repo}/files/{+path}{?ref}'
    title: A text file
    does: Holds the text of one path in a repository, for a person to attach to a conversation.
    toolset: code
    mime: text/plain
    untrusted: true
    http:
      request: GET /repos/{owner}/{repo}/raw/{+path}
    input: *one_file
    examples:
      - arguments: {owner: acme, repo: website, path: README.md}
        content: {text: '# website'}
