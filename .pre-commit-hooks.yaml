- id: wikimem
  name: wikimem
  description: Stop a commit of memory that is in conflict, empty or unreadable. It uses no network and changes no memory.
  entry: wikimem check --offline --no-pull --block-on conflict,missing
  language: python
  files: (^|/)(wikimem\.yaml|memory[^/]*/.*\.md)$
  require_serial: true # One run gets all the files, and finds their workspaces.
- id: wikimem-drift
  name: wikimem drift
  description: Stop a commit that removes a path or script which the memory or an agent's instructions still name.
  entry: wikimem drift --since HEAD
  language: python
  always_run: true # A commit that only deletes files gives pre-commit none to match.
  pass_filenames: false
