- id: aieval-meta
  name: Validate Agentforce tests
  description: Checks Agentforce test definitions and YAML test specs.
  entry: aieval-meta validate
  language: python
  # YAML goes by where sf puts test specs, since other YAML would be refused.
  files: '(?i)\.ai(Evaluation|Testing)Definition(-meta\.xml)?$|testSpec[^/]*\.ya?ml$'
  # One process reads the project once.
  require_serial: true
