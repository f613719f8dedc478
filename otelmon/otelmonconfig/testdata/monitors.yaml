# yaml-language-server: $schema=../schema.json
monitors:
  - name: errors
    expr: P(status=error | route=$g) < 0.01
