version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, unconvert, usestdlibvars]
  exclusions:
    generated: lax
    presets: [std-error-handling]
    paths: [node_modules]
formatters:
  enable: [gofmt]
