//go:build servers

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// install builds sluice as a user would. Its processes run outside the checkout.
func install(t testing.TB, buildFlags ...string) program {
	t.Helper()
	return installFrom(t, ".", buildFlags...)
}

func installFrom(t testing.TB, dir string, buildFlags ...string) program {
	t.Helper()
	bin := t.TempDir()
	build := exec.CommandContext(t.Context(), "go", append(append([]string{"install"}, buildFlags...), ".")...)
	build.Dir, build.Env = dir, append(os.Environ(), "GOBIN="+bin)
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("go install: %v\n%s", err, out)
	}
	return program{path: filepath.Join(bin, "sluice")}
}

// installWithoutCompareAndSet builds a sluice that moves stored offsets blindly.
func installWithoutCompareAndSet(t *testing.T) program {
	t.Helper()
	original, err := filepath.Abs("../../jdbc/internal/offsets/cas.go")
	must(t, err)
	source, err := os.ReadFile(original)
	must(t, err)
	const comparison = `guard + "=" + pick(guard)`
	if strings.Count(string(source), comparison) != 1 {
		t.Fatalf("%s no longer has %s once", original, comparison)
	}
	blind := strings.Replace(string(source), comparison, `guard + ">=0*" + pick(guard)`, 1)
	replacement, overlay := filepath.Join(t.TempDir(), "cas.go"), filepath.Join(t.TempDir(), "overlay.json")
	config, err := json.Marshal(map[string]map[string]string{"Replace": {original: replacement}})
	must(t, err)
	must(t, os.WriteFile(replacement, []byte(blind), 0o600))
	must(t, os.WriteFile(overlay, config, 0o600))
	return install(t, "-overlay", overlay)
}

func TestInstalledDemoChecksEveryRow(t *testing.T) {
	t.Parallel()
	if output := install(t).start(t, "demo").exits(t, 0); !strings.Contains(output, "Checked every row") {
		t.Errorf("the demo printed:\n%s", output)
	}
}
