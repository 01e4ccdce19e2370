- id: aieval-meta
  name: Validate Agentforce tests
  description: Checks Agentforce test definitions and YAML test specs.
  entry: aieval-meta validate --only-tests
  language: python
  # Specs have no fixed name, so --only-tests chooses among these by content.
  files: '(?i)\.(ai(Evaluation|Testing)Definitions?|xml|ya?ml)$'
  # One process reads the project once.
  require_serial: true
