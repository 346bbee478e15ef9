// Package jvm builds and starts the Java peers under bench/jvm.
package jvm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// A Module is one built Maven module.
type Module struct {
	jdk    jdk
	target string
}

type jdk struct {
	home, version string
	major         int
}

var releaseVersion = regexp.MustCompile(`(?m)^JAVA_VERSION="((\d+)[^"]*)"`)

// newestJDK looks at JAVA_HOME, the JDK on the PATH, and those installed beside either.
func newestJDK() (jdk, error) {
	known := []string{os.Getenv("JAVA_HOME")}
	if javac, err := exec.LookPath("javac"); err == nil {
		if javac, err = filepath.EvalSymlinks(javac); err == nil {
			known = append(known, filepath.Dir(filepath.Dir(javac)))
		}
	}
	var newest jdk
	for _, home := range known {
		if home == "" {
			continue
		}
		compilers, _ := filepath.Glob(filepath.Join(home, "..", "*", "bin", "javac"))
		for _, javac := range compilers {
			home := filepath.Dir(filepath.Dir(javac))
			release, _ := os.ReadFile(filepath.Join(home, "release"))
			if match := releaseVersion.FindStringSubmatch(string(release)); match != nil {
				if major, _ := strconv.Atoi(match[2]); major > newest.major {
					newest = jdk{home, match[1], major}
				}
			}
		}
	}
	if newest.major < 17 {
		return newest, errors.New("the Java peers need JDK 17 or later: put javac on the PATH or set JAVA_HOME")
	}
	return newest, nil
}

// Build compiles a module with Maven and the newest JDK, unless it is up to date.
func Build(ctx context.Context, name string) (*Module, error) {
	jdk, err := newestJDK()
	if err != nil {
		return nil, err
	}
	target, err := filepath.Abs(filepath.Join("jvm", name, "target"))
	if err != nil {
		return nil, err
	}
	module, stamp := &Module{jdk, target}, filepath.Join(target, "built")
	if builtSince(stamp, "jvm/pom.xml", "jvm/"+name+"/pom.xml", "jvm/"+name+"/src/bench/*") {
		return module, nil
	}
	// Jars of earlier versions would stay on the class path.
	if err := os.RemoveAll(target); err != nil {
		return nil, err
	}
	maven := exec.CommandContext(ctx, "mvn", "-q", "-B", "-f", "jvm/"+name+"/pom.xml", "compile")
	maven.Env = append(os.Environ(), "JAVA_HOME="+jdk.home, "MAVEN_OPTS=-XX:TieredStopAtLevel=1")
	if output, err := maven.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building jvm/%s: %w\n%s", name, err, output)
	}
	return module, os.WriteFile(stamp, nil, 0o644)
}

func builtSince(stamp string, sourcePatterns ...string) bool {
	built, err := os.Stat(stamp)
	if err != nil {
		return false
	}
	for _, pattern := range sourcePatterns {
		sources, _ := filepath.Glob(pattern)
		for _, source := range sources {
			if info, err := os.Stat(source); err != nil || info.ModTime().After(built.ModTime()) {
				return false
			}
		}
	}
	return true
}

// Command returns the command line of java with the module on its class path.
func (m *Module) Command(args ...string) []string {
	classPath := filepath.Join(m.target, "classes") + string(os.PathListSeparator) + filepath.Join(m.target, "lib", "*")
	return append([]string{filepath.Join(m.jdk.home, "bin", "java"), "-cp", classPath}, args...)
}

// Versions names the JDK and the given artifacts, as they were resolved.
func (m *Module) Versions(artifacts ...string) []string {
	versions := []string{"JDK " + m.jdk.version}
	for _, artifact := range artifacts {
		jars, _ := filepath.Glob(filepath.Join(m.target, "lib", artifact+"-[0-9]*.jar"))
		for _, jar := range jars {
			versions = append(versions, artifact+" "+strings.TrimSuffix(filepath.Base(jar), ".jar")[len(artifact)+1:])
		}
	}
	return versions
}
