- id: retone
  name: retone
  description: Find sentences that are not in the project's style.
  entry: retone check
  language: python
  files: '(?i)\.(md|markdown|html?|txt|rst|docx)$'
  require_serial: true  # each process would load the model
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
- id: retone-commit-message
  name: retone, for the commit message
  description: Find sentences in the commit message that are not in the project's style.
  entry: retone check --format commit
  language: python
  stages: [commit-msg]
