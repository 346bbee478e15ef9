package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sluice/sluice/internal/testenv"
)

// asCommand makes the test binary behave as sluice, so that the command runs
// as a real process and under the race detector.
const asCommand = "SLUICE_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	os.Exit(m.Run())
}

// A process is a running sluice, which ends with the test at the latest.
type process struct {
	cmd  *exec.Cmd
	log  string
	done chan struct{}
}

// A program says how to start sluice. The zero value runs the test binary.
type program struct {
	path string
	env  []string
}

func (p program) start(t testing.TB, args ...string) *process {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	if p.path == "" {
		p.path = self
	}
	dir := t.TempDir()
	log, err := os.Create(filepath.Join(dir, "log"))
	must(t, err)
	cmd := exec.Command(p.path, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
	cmd.Env = slices.Concat(os.Environ(), []string{asCommand + "=1", "GORACE=atexit_sleep_ms=0"}, p.env)
	must(t, cmd.Start())
	must(t, log.Close())
	running := &process{cmd: cmd, log: log.Name(), done: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // the status is in cmd.ProcessState
		close(running.done)
	}()
	t.Cleanup(func() {
		running.kill()
		if t.Failed() {
			t.Logf("process %d, sluice %s:\n%s", cmd.Process.Pid, strings.Join(args, " "), lastLines(running.output(t), 30))
		}
	})
	return running
}

func lastLines(text string, n int) string {
	lines := strings.Split(text, "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}

func (p *process) output(t testing.TB) string {
	t.Helper()
	text, err := os.ReadFile(p.log)
	must(t, err)
	return string(text)
}

func (p *process) exited() bool { return isClosed(p.done) }

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// until waits for done, and fails if the process ends first.
func (p *process) until(t testing.TB, what string, done func() bool) {
	t.Helper()
	testenv.Eventually(t, what, func() bool {
		if p.exited() {
			t.Fatalf("process %d ended (%v) before %s", p.cmd.Process.Pid, p.cmd.ProcessState, what)
		}
		return done()
	})
}

func (p *process) untilSays(t testing.TB, text string) {
	t.Helper()
	p.until(t, "it says "+text, func() bool { return strings.Contains(p.output(t), text) })
}

func (p *process) signal(t testing.TB, signal os.Signal) {
	t.Helper()
	must(t, p.cmd.Process.Signal(signal))
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended by itself
	<-p.done
}

// terminate asks the process to finish, and expects it to do so cleanly.
func (p *process) terminate(t testing.TB) {
	t.Helper()
	p.signal(t, syscall.SIGTERM)
	p.exits(t, 0)
}

// exits waits for the process to end with the status, and returns its output.
func (p *process) exits(t testing.TB, status int) string {
	t.Helper()
	testenv.Eventually(t, "sluice to exit", p.exited)
	if got := p.cmd.ProcessState.ExitCode(); got != status {
		t.Fatalf("exit status %d, want %d", got, status)
	}
	return p.output(t)
}

// fails waits for a failure whose one line of explanation has all the parts.
func (p *process) fails(t testing.TB, status int, parts ...string) string {
	t.Helper()
	output := p.exits(t, status)
	last := lastLines(strings.TrimSpace(output), 1)
	for _, part := range append(parts, "sluice") {
		if !strings.Contains(last, part) {
			t.Errorf("the last line lacks %q: %s", part, last)
		}
	}
	return output
}

// A pipe is a topic, a group and the table "items".
type pipe struct {
	program
	broker       *testenv.Broker
	db           *testenv.Database
	topic, group string
}

func newPipe(t testing.TB, db *testenv.Database, partitions int, columns string) *pipe {
	t.Helper()
	broker := testenv.Kafka(t)
	db.Exec(t, "CREATE TABLE items ("+columns+")")
	return &pipe{broker: broker, db: db, topic: broker.Topic(t, partitions), group: testenv.Name("group")}
}

// run starts a subcommand on the pipe. Its flags replace the pipe's own, but add topics.
func (p *pipe) run(t testing.TB, subcommand string, flags ...string) *process {
	t.Helper()
	args := []string{subcommand, "--topic", p.topic}
	for _, own := range [][2]string{{"--brokers", strings.Join(p.broker.Addrs, ",")}, {"--group", p.group}, {"--dsn", p.db.DSN}, {"--table", "items"}} {
		if !slices.ContainsFunc(flags, func(flag string) bool { return flag == own[0] || strings.HasPrefix(flag, own[0]+"=") }) {
			args = append(args, own[:]...)
		}
	}
	return p.start(t, append(args, flags...)...)
}

// copyAll starts a copy that ends at the end of the topic.
func (p *pipe) copyAll(t testing.TB, flags ...string) *process {
	t.Helper()
	return p.run(t, "copy", append(flags, "--until-end")...)
}

func (p *pipe) produce(t testing.TB, values ...string) {
	t.Helper()
	p.broker.ProduceValues(t, p.topic, values...)
}

func (p *pipe) count(t testing.TB) int64 {
	t.Helper()
	return p.db.Int(t, "SELECT COUNT(*) FROM items")
}

// holds checks the table's columns, in the order of the first.
func (p *pipe) holds(t testing.TB, columns string, want ...string) {
	t.Helper()
	if got := p.db.Rows(t, "SELECT "+columns+" FROM items ORDER BY 1"); !slices.Equal(got, want) {
		t.Errorf("the table holds\n%q, want\n%q", got, want)
	}
}

func (p *pipe) committed(t testing.TB, want int64) {
	t.Helper()
	if got := p.broker.Committed(t, p.group, p.topic, 0); got != want {
		t.Errorf("the group's offset is %d, want %d", got, want)
	}
}

func (p *pipe) describeGroup(t testing.TB) (kmsg.DescribeGroupsResponseGroup, error) {
	request := kmsg.NewPtrDescribeGroupsRequest()
	request.Groups = []string{p.group}
	response, err := request.RequestWith(t.Context(), p.broker.Client)
	if err != nil {
		return kmsg.DescribeGroupsResponseGroup{}, err
	}
	return response.Groups[0], nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
