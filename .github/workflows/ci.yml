name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  contract:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make .venv/installed
      - name: Show the changes to the two servers
        run: |
          base="origin/$GITHUB_BASE_REF"
          .venv/bin/toolcast diff --against "$base" --format markdown >> "$GITHUB_STEP_SUMMARY" || true
          .venv/bin/toolcast diff --against "$base" --format github
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.15"]
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # `make check` compares with the main branch
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2 # for Gitea and Meilisearch
        with:
          init-shell: none
      - name: Let a user who is not root make a network namespace, for `make hosts`
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
        env:
          # The outside data is in no repository, so a hosted runner skips the tests that need it.
          TOOLCAST_DATA: none
