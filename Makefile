export GOTOOLCHAIN := go1.27.3
# Before version 4.4, make does not export to $(shell).
GO := GOTOOLCHAIN=$(GOTOOLCHAIN) go

# The race detector needs a C compiler; without one the tests still run.
RACE := $(shell [ "$$(go env CGO_ENABLED)" = 1 ] && command -v "$$(go env CC)" >/dev/null && echo -race)

MODULES := $(dir $(shell find . -name go.mod -not -path '*/testdata/*' -not -path './.*'))

# Every package whose tests use a broker or a database.
SERVER_PACKAGES = $(shell $(GO) list -tags servers \
	-f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' ./... | awk '/internal\/testenv/ {print $$1}')

TEST_ON_SERVERS := go test -tags servers -count=1 -parallel=8 -timeout=15m

.PHONY: build demo test test-browser test-reactor test-servers lint bench

build: ## bin/sluice
	go build -o bin/sluice ./cmd/sluice

demo: ## needs only Go
	go run ./cmd/sluice demo

test: ## needs only Go: Kafka and SQL are embedded
	go test $(RACE) ./...
	go test -C test $(RACE) ./...
	go test -C examples/gateway $(RACE) ./...

test-browser: ## needs chromium on PATH: drives the lessons' page and the inspector's
	go test -C test -tags browser -count=1 -parallel=4 -timeout=5m ./browser

test-reactor: ## needs Java 17 and Maven: random pipelines on Sluice and on Project Reactor
	go test -C test -tags reactor -count=1 -v -run AgainstReactor ./differential

test-servers: ## gets, starts and stops real Kafka, MariaDB, MySQL, PostgreSQL, PgBouncer and Redis
	scripts/servers run sh -ec '$(TEST_ON_SERVERS) $(SERVER_PACKAGES); cd examples/gateway; $(TEST_ON_SERVERS) .'

lint: ## needs golangci-lint v2.15.0
	set -e; for module in $(MODULES); do \
		(cd $$module && go vet -tags servers,explore,reactor,browser ./... && golangci-lint run --config $(CURDIR)/.golangci.yml ./...); \
	done

bench:
	cd bench && go run .
