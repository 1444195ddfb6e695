# One set of build flags everywhere, so that Kubernetes' packages are compiled once.
export CGO_ENABLED := 0

GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
# The linter caches findings with absolute paths. In another checkout they would miss the exclusions by path.
export GOLANGCI_LINT_CACHE := $(CURDIR)/_output/lint-cache

VERSION ?= $(shell git describe --tags --always --dirty)
ARCH ?= $(shell go env GOARCH)
NODES ?= 500

.PHONY: image dist bench bench-ipam build demo test test-unit test-api test-race agreement bench-plan controlplane generate verify

build: ## Build the programs into _output/bin.
	go build -ldflags='-s -w' -o _output/bin/ ./cmd/...

image: ## Build an OCI image into _output/image.tar. It needs no Docker.
	hack/release.sh image $(VERSION) $(ARCH)

dist: ## Build the release archives and a krew manifest into _output/dist.
	hack/release.sh dist $(VERSION)

bench: controlplane ## Measure Headroom beside its baselines. NODES=5000 is the full size.
	go run ./hack/bench -nodes=$(NODES)

bench-ipam: controlplane ## Time joining nodes under Headroom's allocator and kube-controller-manager's.
	go run ./hack/bench -nodes=$(NODES) -ipam

demo: controlplane ## Run a control plane with Headroom and a simulated fleet.
	go build -o _output/bin/demo ./hack/demo
	@exec _output/bin/demo

test: test-unit test-api ## Run every test.

test-unit: ## Run the tests that need no control plane.
	go test $$(go list ./... | grep -v /test/)

test-api: controlplane ## Run the tests against a real control plane.
	go test -count=1 -p=1 -timeout=40m ./test/... $(TESTFLAGS)

agreement: controlplane ## Compare fits with kube-scheduler on 1,000 random clusters.
	go test -count=1 -timeout=60m -v ./test/e2e -run=TestAgreement -scenarios=1000

bench-plan: ## Benchmark the simulations.
	go test -run='^$$' -bench=. -benchmem -count=5 ./internal/answer

test-race: ## Run the unit tests under the race detector, which needs a C compiler.
	CGO_ENABLED=1 go test -race ./internal/...

controlplane: ## Build etcd, Kubernetes and kwok, once.
	@hack/build-controlplane.sh >/dev/null

generate: ## Regenerate code and manifests.
	hack/update-codegen.sh
	hack/update-manifests.sh

verify: ## Lint, and check that generated files are up to date.
	go build ./...
	go vet ./...
	$(GOLANGCI_LINT) run
	hack/verify-api.sh
	hack/verify-codegen.sh
	hack/verify-manifests.sh
	for module in . hack/tools hack/controlplane; do go -C $$module mod tidy -diff || exit 1; done
