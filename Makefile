# make build    bin/classfs
# make dist     tarballs, .debs and checksums in build/dist; for one, make dist ARCHES=arm64
# make check    lint and the tests that need no JVM
# make test     every test once, after installing and building what they need
# make matrix   the tests again on other JDKs and applications, as CI does after make test
# make soak     the remaining JDKs, and 10,000 simulated power cuts
# make lint     gofmt, go vet and golangci-lint
# make demo     a tour, with start-up times
# make bench    the benchmark; for its flags, make bench BENCH=-h
# make setup    only the tools and JDKs (build/jdk)
# make apps     only the applications that tests run (build/apps)
# make clean    removes all that was built in this folder

export CGO_ENABLED := 0

JDKS := 8 11 17 21 25 26 27 28
SETUP := integration/scripts/setup.sh

GOLANGCI_VERSION := v2.15.0
NFPM_VERSION := v2.48.0
TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/classfs-dev
GOLANGCI := $(TOOLS)/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
NFPM := $(TOOLS)/nfpm-$(NFPM_VERSION)/nfpm

DIST := build/dist
ARCHES := amd64 arm64

.PHONY: build dist check test matrix soak lint demo bench setup tools apps clean
.DELETE_ON_ERROR:
# The set-up must come first, and Maven runs must not share its repository.
.NOTPARALLEL:

build:
	go build -trimpath -o bin/classfs ./cmd/classfs

dist: $(NFPM)
	NFPM="$(NFPM)" cmd/classfs/dist/build.sh "$(DIST)" $(ARCHES)

# Go's test cache sees neither the JDKs nor the binary that tests run. Tests often
# wait for a process, so more of them run at once than there are CPUs.
GO_TEST := go test -count=1 -timeout=30m -parallel=4
# The longest package starts first, so that it does not run alone at the end.
PACKAGES := ./integration/same ./...
KUBERNETES := integration/kubernetes

check: lint $(NFPM)
	$(GO_TEST) -short ./...
	go test -C $(KUBERNETES) -count=1 ./...

test: setup apps $(NFPM)
	$(GO_TEST) $(PACKAGES)
	go test -C $(KUBERNETES) -count=1 ./...

matrix: setup apps $(NFPM)
	TEST_TIER=matrix $(GO_TEST) ./integration/same ./integration/...

soak: setup apps build/apps/tools/postgresql/postgresql.jar
	go test -count=1 -timeout=60m ./cache -run PowerCuts -schedules=10000
	TEST_TIER=soak $(GO_TEST) ./integration/same ./integration/snapshot

lint: $(GOLANGCI)
	@unformatted=$$(gofmt -l $$(go list -f '{{.Dir}}' ./...) | sort -u); \
		test -z "$$unformatted" || { echo "gofmt would change:" $$unformatted; exit 1; }
	go vet ./...
	"$(GOLANGCI)" run ./...
	cd $(KUBERNETES) && go vet ./... && "$(GOLANGCI)" run ./...

demo: build build/bench build/apps/sample.jar tools
	@integration/scripts/demo.sh

bench: build build/bench bench-apps
	@$(SETUP) --peers 17 25
	build/bench $(BENCH)

setup:
	@$(SETUP) $(JDKS)

tools:
	@$(SETUP)

clean:
	rm -rf bin build integration/sample/target integration/apps/*/target

$(GOLANGCI):
	GOBIN="$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

$(NFPM):
	GOBIN="$(@D)" go install github.com/goreleaser/nfpm/v2/cmd/nfpm@$(NFPM_VERSION)

.PHONY: build/bench
build/bench:
	go build -o $@ ./integration/bench

include integration/apps/apps.mk
