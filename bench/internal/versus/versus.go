// Package versus runs the root module's BenchmarkVersus functions, which time
// one part beside a hand-written equivalent. Their sub-benchmarks are named
// [CASE/]SCALE=N/sluice and [CASE/]SCALE=N/hand, where SCALE is size, keys or the like.
package versus

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/bench/internal/results"
	"golang.org/x/perf/benchfmt"
)

const root = ".."

// Run measures the benchmarks whose names, after BenchmarkVersus, match the filter.
func Run(ctx context.Context, filter results.Filter) (*results.Versus, error) {
	section := &results.Versus{Run: results.Start()}
	defer section.Finish()
	packages, err := packagesWithBenchmarks()
	if err != nil {
		return nil, err
	}
	pattern := "^BenchmarkVersus"
	if filter.Cases != nil {
		pattern += ".*" + filter.Cases.String()
	}
	cmd := exec.CommandContext(ctx, "go", append([]string{"test", "-C", root, "-vet=off", "-run=^$", "-bench=" + pattern,
		"-benchmem", "-benchtime=40ms", "-count=3"}, packages...)...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("go test: %w\n%s", err, output)
	}
	if section.Pairs, err = parse(bytes.NewReader(output)); err != nil {
		return nil, err
	}
	for _, p := range section.Pairs {
		fmt.Printf("%-56s sluice %12.0f ns  hand %12.0f ns  %6.2fx as long\n", fmt.Sprintf("%s %s %s=%d", p.Package, p.Name, p.Scale, p.N),
			p.Sluice.Median(), p.Hand.Median(), p.Sluice.Median()/p.Hand.Median())
	}
	return section, nil
}

// packagesWithBenchmarks spares go test from linking every other package's tests.
func packagesWithBenchmarks() (packages []string, err error) {
	files := os.DirFS(root)
	err = fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		if name == "bench" || name == ".git" {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(name, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(files, name)
		if dir := "./" + path.Dir(name); bytes.Contains(source, []byte("func BenchmarkVersus")) && !slices.Contains(packages, dir) {
			packages = append(packages, dir)
		}
		return err
	})
	return packages, err
}

var benchmarkName = regexp.MustCompile(`^Versus(.+)/(\w+)=(\d+)/(sluice|hand)(-\d+)?$`)

func parse(output io.Reader) ([]results.Pair, error) {
	var pairs []results.Pair
	reader := benchfmt.NewReader(output, "go test")
	for reader.Scan() {
		result, ok := reader.Result().(*benchfmt.Result)
		if !ok {
			continue
		}
		name := benchmarkName.FindStringSubmatch(result.Name.String())
		if name == nil {
			return nil, fmt.Errorf("the name of Benchmark%s must end in SCALE=N/sluice or SCALE=N/hand", result.Name)
		}
		n, _ := strconv.Atoi(name[3])
		key := results.Pair{Package: path.Base(result.GetConfig("pkg")), Name: name[1], Scale: name[2], N: n}
		i := slices.IndexFunc(pairs, func(p results.Pair) bool { return p.SamePart(key) && p.N == n })
		if i < 0 {
			i, pairs = len(pairs), append(pairs, key)
		}
		seconds, _ := result.Value("sec/op")
		allocs, _ := result.Value("allocs/op")
		if p := &pairs[i]; name[4] == "sluice" {
			p.Sluice, p.SluiceAllocs = append(p.Sluice, seconds*1e9), allocs
		} else {
			p.Hand, p.HandAllocs = append(p.Hand, seconds*1e9), allocs
		}
	}
	for _, p := range pairs {
		if len(p.Sluice) == 0 || len(p.Hand) == 0 {
			return nil, fmt.Errorf("%s with %s=%d needs both a sluice and a hand sub-benchmark", p.Name, p.Scale, p.N)
		}
	}
	return pairs, reader.Err()
}
