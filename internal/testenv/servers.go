//go:build servers

package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

func init() { realServers = true }

// Private is an instance of the real servers that belongs to one test, which
// may therefore stop them.
type Private struct {
	Servers
	dir string
}

var assignment = regexp.MustCompile(`(?m)^export (\w+)='(.*)'$`)

// StartPrivate starts the named servers (kafka, mariadb, mysql, postgres,
// pgbouncer, redis) and ends them with the test.
func StartPrivate(t testing.TB, names ...string) *Private {
	t.Helper()
	// PostgreSQL may run as another user, who cannot enter t.TempDir.
	p := &Private{dir: filepath.Join(os.TempDir(), Name("sluice-servers"))}
	t.Cleanup(func() { p.Do(t, "clean") })
	p.Do(t, "start", names...)
	settings := map[string]string{}
	for _, match := range assignment.FindAllStringSubmatch(p.Do(t, "env"), -1) {
		settings[match[1]] = match[2]
	}
	p.lookup = func(name string) string { return settings[name] }
	return p
}

// Do runs a command of scripts/servers, such as kill, start or restart, on the
// named servers, and returns what it printed.
func (p *Private) Do(t testing.TB, command string, names ...string) string {
	t.Helper()
	_, file, _, _ := runtime.Caller(0)
	script := exec.Command(filepath.Join(file, "../../../scripts/servers"), append([]string{command}, names...)...)
	script.Env = append(os.Environ(), "SLUICE_SERVERS_DIR="+p.dir, "SLUICE_SERVERS_PORT=")
	out, err := script.CombinedOutput()
	if err != nil {
		t.Fatalf("scripts/servers %s %s: %v\n%s", command, strings.Join(names, " "), err, out)
	}
	return string(out)
}
