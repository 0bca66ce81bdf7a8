export GOTOOLCHAIN := go1.27.3
export GOEXPERIMENT := simd

GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
NOTEBOOKS := $(wildcard notebooks/*.ipynb notebooks/*/*.ipynb)

.PHONY: build run lab test lint notebooks bench

build: ## Write bin/gauntlet.
	go build -o bin/gauntlet ./cmd/gauntlet

run: build ## Set everything up, and execute the tour.
	bin/gauntlet lab --run 00_tour

lab: build ## Open JupyterLab.
	bin/gauntlet lab

test: ## Tests that need a data set or an XLA plugin skip without it, unless CI is set.
	go test ./...

lint:
	go vet ./...
	go run $(GOLANGCI_LINT) run

notebooks: build ## Execute every notebook, and keep its outputs.
	set -e; for path in $(NOTEBOOKS); do bin/gauntlet lab --run $$path; cp out/$$(basename $$path) $$path; done

bench: build ## Time Gauntlet beside PyTorch.
	go run ./bench $(BENCH)
