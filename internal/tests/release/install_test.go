package release_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/muster/muster/internal/testkit/testslow"
)

const (
	module  = "github.com/muster/muster"
	version = "v0.1.0"
	root    = "../../.."
)

// A shell runs programs in one directory, with additions to the environment.
type shell struct {
	*testing.T
	dir string
	env []string
}

func (s shell) run(program string, args ...string) string {
	s.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(s.Context(), program, args...)
	cmd.Dir, cmd.Stderr = s.dir, &stderr
	cmd.Env = append(cmd.Environ(), s.env...)
	out, err := cmd.Output()
	if err != nil {
		s.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func (s shell) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s shell) write(name string, data []byte) {
	s.Helper()
	name = filepath.Join(s.dir, name)
	s.must(os.MkdirAll(filepath.Dir(name), 0o755))
	s.must(os.WriteFile(name, data, 0o644))
}

// eachFile visits the working tree.
func eachFile(t *testing.T, visit func(name string, data []byte)) {
	tree := os.DirFS(root)
	shell{T: t}.must(fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == ".git" && entry.IsDir():
			return fs.SkipDir
		case name == ".git" || !entry.Type().IsRegular():
			return nil
		}
		data, err := fs.ReadFile(tree, name)
		visit(name, data)
		return err
	}))
}

// repository returns a git repository with the working tree as its one tagged commit.
func repository(t *testing.T) string {
	s := shell{T: t, dir: t.TempDir()}
	eachFile(t, s.write)
	s.run("git", "init", "-q")
	s.run("git", "add", "-A")
	s.run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "Release")
	s.run("git", "tag", version)
	return s.dir
}

// proxy returns a directory that serves the working tree as a module zip.
func proxy(t *testing.T) string {
	s := shell{T: t, dir: t.TempDir()}
	at := module + "/@v/"
	var archive bytes.Buffer
	zipper := zip.NewWriter(&archive)
	eachFile(t, func(name string, data []byte) {
		w, err := zipper.Create(module + "@" + version + "/" + name)
		s.must(err)
		_, err = w.Write(data)
		s.must(err)
		if name == "go.mod" {
			s.write(at+version+".mod", data)
		}
	})
	s.must(zipper.Close())
	s.write(at+version+".zip", archive.Bytes())
	s.write(at+version+".info", []byte(`{"Version": "`+version+`"}`))
	s.write(at+"list", []byte(version+"\n"))
	return s.dir
}

// outsider returns a new module with a module cache of its own, lest the trial version
// stay cached. It can fetch muster's dependencies, from this machine's cache alone.
func outsider(t *testing.T) (s shell, dependencies string) {
	testslow.Only(t)
	here := shell{T: t, dir: root}
	here.run("go", "mod", "download")
	dependencies = "file://" + filepath.ToSlash(filepath.Join(here.run("go", "env", "GOMODCACHE"), "cache", "download"))
	s = shell{T: t, dir: t.TempDir()}
	s.env = []string{
		"GOMODCACHE=" + t.TempDir(), "GOBIN=" + s.dir, "GOFLAGS=-modcacherw -trimpath", "GOSUMDB=off", "GOWORK=off",
		"GOPROXY=" + dependencies, "GOPRIVATE=", "GONOPROXY=",
	}
	s.must(os.CopyFS(s.dir, os.DirFS("testdata/importer")))
	s.run("go", "mod", "init", "example.com/importer")
	return s, dependencies
}

func TestInstallFromAGitURL(t *testing.T) {
	s, _ := outsider(t)
	s.env = append(s.env, "GOPRIVATE="+module, "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://"+repository(t)+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	s.getAndInstall()
}

func TestInstallFromAModuleZip(t *testing.T) {
	s, dependencies := outsider(t)
	s.env = append(s.env, "GOPROXY=file://"+filepath.ToSlash(proxy(t))+","+dependencies)
	s.getAndInstall()
}

// These are the README's steps.
func TestInstallFromACheckout(t *testing.T) {
	s, _ := outsider(t)
	checkout := shell{T: t, dir: repository(t), env: s.env}
	checkout.run("go", "install", "./examples/muster")
	s.run("go", "mod", "edit", "-replace", module+"="+checkout.dir)
	s.run("go", "mod", "tidy")
	s.checkImporter()
	s.checkCommand()
}

func (s shell) getAndInstall() {
	s.run("go", "get", module+"/allocate@"+version)
	s.run("go", "mod", "tidy")
	s.checkImporter()
	s.run("go", "install", module+"/examples/muster@latest")
	s.checkCommand()
}

func (s shell) checkImporter() {
	if got := s.run("go", "run", "."); got != "[ash] [birch]" {
		s.Errorf("the importer printed %q", got)
	}
	compiled := strings.Fields(s.run("go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", "."))
	slices.Sort(compiled)
	if diff := cmp.Diff([]string{"example.com/importer", module, "golang.org/x/exp"}, slices.Compact(compiled)); diff != "" {
		s.Errorf("the modules that the importer compiles:\n%s", diff)
	}
	sums, err := os.ReadFile(filepath.Join(s.dir, "go.sum"))
	s.must(err)
	for _, heavy := range []string{"yaml", "jsonschema", "gophercloud"} {
		if bytes.Contains(sums, []byte(heavy)) {
			s.Errorf("the importer's go.sum names %s:\n%s", heavy, sums)
		}
	}
}

func (s shell) checkCommand() {
	s.write("fleet.yaml", []byte(`
nodes: [{name: ash, traits: [STORAGE_DISK_SSD]}, {name: birch}]
roles: [{name: web, count: 1}, {name: db, count: 1, traits: [STORAGE_DISK_SSD]}]`))
	var plan struct{ Assignments map[string][]string }
	s.must(json.Unmarshal([]byte(s.run(filepath.Join(s.dir, "muster"), "plan", "--json", "fleet.yaml")), &plan))
	if diff := cmp.Diff(map[string][]string{"db": {"ash"}, "web": {"birch"}}, plan.Assignments); diff != "" {
		s.Errorf("the installed command's plan:\n%s", diff)
	}
}
