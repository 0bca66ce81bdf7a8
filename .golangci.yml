version: "2"

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/gauntlet/gauntlet]

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocritic, misspell, nolintlint, revive, unconvert, unparam, usetesting]
  exclusions:
    presets: [std-error-handling]
  settings:
    misspell:
      mode: restricted
    # Each package imports only those before it: graphs, loaders, gnn, robust and attacks (never each other),
    # experiment, audit, viz, papers.
    depguard:
      rules:
        graphs:
          files: ["**/graphs/*.go", "**/progress/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/gauntlet/gauntlet/internal/random]
        loaders:
          files: ["**/loaders/*.go", "!$test"]
          deny:
            - pkg: github.com/gomlx
            - pkg: github.com/gauntlet/gauntlet/gnn
        robust:
          files: ["**/graphs/*.go", "**/loaders/*.go", "**/gnn/*.go", "**/attacks/*.go", "!$test"]
          deny:
            - pkg: github.com/gauntlet/gauntlet/robust
        attacks:
          files: ["**/graphs/*.go", "**/loaders/*.go", "**/gnn/*.go", "**/robust/*.go", "!$test"]
          deny:
            - pkg: github.com/gauntlet/gauntlet/attacks
        experiment:
          files: ["**/loaders/*.go", "**/gnn/*.go", "**/robust/*.go", "**/attacks/*.go", "!$test"]
          deny:
            - pkg: github.com/gauntlet/gauntlet/experiment
        audit:
          files: ["**/loaders/*.go", "**/gnn/*.go", "**/robust/*.go", "**/attacks/*.go", "**/experiment/*.go", "!$test"]
          deny:
            - pkg: github.com/gauntlet/gauntlet/audit
        viz:
          files: ["**/loaders/*.go", "**/gnn/*.go", "**/robust/*.go", "**/attacks/*.go", "**/experiment/*.go", "**/audit/*.go", "!$test"]
          deny:
            - pkg: github.com/gauntlet/gauntlet/viz
        papers:
          files: ["!**/papers/*.go", "!**/cmd/**", "!**/bench/**", "!$test"]
          deny:
            - pkg: github.com/gauntlet/gauntlet/papers
