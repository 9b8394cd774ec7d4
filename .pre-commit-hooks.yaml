- id: wikimem
  name: wikimem
  description: Stop a commit of memory that is in conflict, empty or unreadable. It uses no network and changes no memory.
  entry: wikimem check --offline --no-pull --block-on conflict,missing
  language: python
  files: (^|/)(wikimem\.yaml|memory[^/]*/.*\.md)$
  pass_filenames: false
