export GOTOOLCHAIN := go1.27.3
export GOEXPERIMENT := simd

GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
NOTEBOOKS := $(wildcard notebooks/*.ipynb notebooks/*/*.ipynb)

.PHONY: build dist run lab test lint notebooks bench gpu-check

build: ## Write bin/gauntlet.
	go build -o bin/gauntlet ./cmd/gauntlet

dist: NAME = gauntlet-$(shell git describe --tags --always --dirty 2>/dev/null || echo devel)-$(shell go env GOOS)-$(shell go env GOARCH)
dist: ## Write a release archive for this platform into dist/.
	rm -rf dist/$(NAME)
	go build -buildvcs=auto -ldflags=-s -o dist/$(NAME)/gauntlet ./cmd/gauntlet
	cp -r README.md CHANGELOG.md LICENSE docs dist/$(NAME)/
	cd dist && tar -czf $(NAME).tar.gz $(NAME) && rm -r $(NAME) && sha256sum $(NAME).tar.gz >$(NAME).tar.gz.sha256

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

bench: build ## Measure time and memory. BENCH=-h lists the flags.
	go run ./bench $(BENCH)

gpu-check: BACKEND ?= xla:cuda
gpu-check: build ## Check a GPU's results, and time it beside PyTorch.
	go run ./bench -group gpu -backend $(BACKEND) $(BENCH)
