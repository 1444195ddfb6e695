# One set of build flags everywhere, so that Kubernetes' packages are compiled once.
export CGO_ENABLED := 0

GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2

# "make lint" runs go vet. "go test" would analyse all of Kubernetes for its own few checks again, and once more for -race.
GO_TEST = go test -vet=off
# The race detector needs a build of its own, which takes half as long without inlining and debug information.
RACE = -race -gcflags='all=-l -dwarf=false'
# The packages that have tests and need no control plane.
UNIT = $$(go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}' ./... | grep -v /headroom/test/)

# A module of its own, which keeps the AWS SDK out of ours.
AWS_EXAMPLE = examples/aws-manager

VERSION ?= $(shell git describe --tags --always --dirty)
ARCH ?= $(shell go env GOARCH)
NODES ?= 500
SHARDS ?= 3

.PHONY: image dist bench bench-ipam build demo test test-unit test-api test-host test-race build-race agreement bench-plan controlplane generate lint verify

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
	$(GO_TEST) $(UNIT)

test-api: controlplane build ## Run the tests against real control planes, SHARDS at once.
	hack/test-api.sh $(SHARDS) . $(TESTFLAGS)
	cd $(AWS_EXAMPLE) && $(GO_TEST) -count=1 .

test-host: controlplane build ## Run those that depend on the version of Kubernetes. K8S_BIN names another version's programs.
	pattern=$$(hack/host-tests.sh) && hack/test-api.sh $(SHARDS) "$$pattern" $(TESTFLAGS)

agreement: controlplane ## Compare fits with kube-scheduler on 1,000 random clusters, and what-ifs on 200.
	$(GO_TEST) -count=1 -timeout=60m -v ./test/e2e -run=TestAgreement -scenarios=1000 -what-ifs=100

bench-plan: ## Benchmark the simulations.
	$(GO_TEST) -run='^$$' -bench=. -benchmem -count=5 ./internal/answer ./internal/source

test-race: ## Run the unit tests under the race detector, which needs a C compiler.
	CGO_ENABLED=1 $(GO_TEST) $(RACE) $(UNIT)

build-race: ## Compile ahead what test-race needs.
	CGO_ENABLED=1 go build $(RACE) $(UNIT)

controlplane: ## Build etcd, Kubernetes and kwok, once.
	@hack/build-controlplane.sh >/dev/null

generate: ## Regenerate code and manifests.
	hack/update-codegen.sh
	hack/update-manifests.sh

lint: ## Compile, vet and lint every package.
	go build ./...
	go vet ./...
	go -C $(AWS_EXAMPLE) vet .
	hack/in-copy.sh $(GOLANGCI_LINT) run

verify: lint ## Lint, and check that pkg stays compatible and that generated files are up to date.
	hack/host-tests.sh >/dev/null
	hack/verify-api.sh
	hack/verify-codegen.sh
	hack/verify-manifests.sh
	for module in . $(AWS_EXAMPLE) $$(dirname hack/*/go.mod); do go -C $$module mod tidy -diff || exit 1; done
