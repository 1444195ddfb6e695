version: "2"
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
        arithmetic:
          files: ["**/internal/model/**", "**/internal/kinds/**", "**/internal/sim/**", "**/internal/answer/**", "!$test"]
          deny:
            - {pkg: k8s.io/client-go, desc: arithmetic calls no one}
            - {pkg: k8s.io/klog, desc: arithmetic does not log}
            - {pkg: k8s.io/utils/clock, desc: arithmetic is given the time}
        # The layers of docs/architecture.md. Of internal, each may import itself and those that it lists.
        release:
          files: ["**/internal/release/**", "!$test"]
          list-mode: lax
          deny: &layers [{pkg: github.com/headroom-dev/headroom/internal/, desc: a layer imports only the layers below it}]
          allow: [&release github.com/headroom-dev/headroom/internal/release]
        model:
          files: ["**/internal/model/**", "!$test"]
          list-mode: lax
          deny: *layers
          allow: [*release, &model github.com/headroom-dev/headroom/internal/model]
        kinds:
          files: ["**/internal/kinds/**", "!$test"]
          list-mode: lax
          deny: *layers
          allow: [*release, *model, &kinds github.com/headroom-dev/headroom/internal/kinds]
        sim:
          files: ["**/internal/sim/**", "!$test"]
          list-mode: lax
          deny: *layers
          allow: [*release, *model, *kinds, &sim github.com/headroom-dev/headroom/internal/sim]
        answer:
          files: ["**/internal/answer/**", "!$test"]
          list-mode: lax
          deny: *layers
          allow: [*release, *model, *kinds, *sim, &answer github.com/headroom-dev/headroom/internal/answer]
        source:
          files: ["**/internal/source/**", "!$test"]
          list-mode: lax
          deny: *layers
          allow: [*release, *model, *kinds, *sim, *answer, &source github.com/headroom-dev/headroom/internal/source]
        storage:
          files: ["**/internal/storage/**", "!$test"]
          list-mode: lax
          deny: *layers
          allow: [*release, *model, *kinds, *sim, *answer, *source, &storage github.com/headroom-dev/headroom/internal/storage]
        engine:
          files: ["**/internal/engine/**", "!$test"]
          list-mode: lax
          deny: *layers
          allow: [*release, *model, *kinds, *sim, *answer, *source, *storage, &engine github.com/headroom-dev/headroom/internal/engine]
        controller:
          files: ["**/internal/controller/**", "!$test"]
          list-mode: lax
          deny: *layers
          allow: [*release, *model, *kinds, *sim, *answer, *source, *storage, *engine, &controller github.com/headroom-dev/headroom/internal/controller]
        apiserver:
          files: ["**/internal/apiserver/**", "!$test"]
          list-mode: lax
          deny: *layers
          allow: [*release, *model, *kinds, *sim, *answer, *source, *storage, *engine, *controller, &apiserver github.com/headroom-dev/headroom/internal/apiserver]
        cli:
          files: ["**/internal/cli/**", "!$test"]
          list-mode: lax
          deny: *layers
          allow: [*release, *model, *kinds, *sim, *answer, *source, *storage, &cli github.com/headroom-dev/headroom/internal/cli]
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: "(_test\\.go|^internal/testing/|^hack/)", linters: [forbidigo], text: "take a clock"}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/headroom-dev/headroom]
