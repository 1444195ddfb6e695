version: "2"
run:
  timeout: 20m
linters:
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    misspell:
      ignore-rules: [creater] # rest.Creater
    nolintlint:
      require-explanation: true
      require-specific: true
    forbidigo:
      forbid:
        - pattern: ^time\.Sleep$
          msg: wait on a condition
        - pattern: ^time\.(Now|Since|Until)$
          msg: take a clock or a time as an argument
    depguard:
      rules:
        derivations:
          files:
            - "**/internal/derive/**"
            - "**/internal/model/**"
            - "**/internal/placement/**"
            - "**/internal/shape/**"
            - "!$test"
          deny:
            - {pkg: k8s.io/client-go, desc: derivations call no one}
            - {pkg: k8s.io/klog, desc: derivations do not log}
            - {pkg: k8s.io/utils/clock, desc: derivations are given the time}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: "(_test\\.go|^internal/(harness|fixture)/|^hack/)", linters: [forbidigo], text: "take a clock"}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/headroom-dev/headroom]
