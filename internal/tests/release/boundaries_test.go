package release_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

const command = "examples/muster/internal/cli"

// pureImports lists what the core may import from outside the module. Where only a
// part of a package is pure, it has the beginnings of the names that are not.
var pureImports = map[string][]string{
	"bytes": nil, "cmp": nil, "container/heap": nil, "embed": nil, "encoding/binary": nil, "encoding/json": nil,
	"errors": nil, "iter": nil, "maps": nil, "math": nil, "math/big": nil, "math/bits": nil, "regexp": nil,
	"slices": nil, "sort": nil, "strconv": nil, "strings": nil, "sync": nil, "unicode": nil, "unicode/utf8": nil,
	"unique": nil, "regexp/syntax": nil, "golang.org/x/exp/constraints": nil,

	"context": {"WithDeadline", "WithTimeout"},
	"fmt":     {"Print", "Scan"},
	"time":    {"After", "LoadLocation", "Local", "NewTicker", "NewTimer", "Now", "Since", "Sleep", "Tick", "Until"},
}

func TestTheCoreIsPure(t *testing.T) {
	for _, fault := range impurities(t, os.DirFS("../../.."), "traits", "profile", "allocate", "config", "imagemap") {
		t.Error(fault)
	}
}

// That the command and the examples need nothing else shows that the API is enough.
func TestTheCommandAndExamplesUseOnlyPublicAPI(t *testing.T) {
	for _, fault := range trespasses(t, os.DirFS("../../..")) {
		t.Error(fault)
	}
}

// rapid draws a new seed for each run, unless a package's TestMain fixes one.
func TestEveryPropertyHasAFixedSeed(t *testing.T) {
	tree, hasProperty, seeded := os.DirFS("../../.."), map[string]bool{}, map[string]bool{}
	err := fs.WalkDir(tree, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, "_test.go") {
			return err
		}
		text, err := fs.ReadFile(tree, name)
		dir := path.Dir(name)
		hasProperty[dir] = hasProperty[dir] || regexp.MustCompile(`(rapid|allocatetest)\.(Make)?Check\(`).Match(text)
		seeded[dir] = seeded[dir] || regexp.MustCompile(`testrapid\.(Run|Set)\(|"RAPID_SEED"`).Match(text)
		return err
	})
	if err != nil || !hasProperty["allocate/launch"] {
		t.Fatalf("the properties were not found: %v", err)
	}
	for dir := range hasProperty {
		if hasProperty[dir] && !seeded[dir] {
			t.Errorf("%s needs a TestMain that calls testrapid.Run", dir)
		}
	}
}

func TestFaultsAreFound(t *testing.T) {
	tree := fstest.MapFS{}
	for name, text := range map[string]string{
		"core/a.go":            `import ("fmt"; clock "time"; _ "` + module + `/deep"); func f(clock.Duration) { fmt.Println(fmt.Sprint(clock.Now())); println() }`,
		"core/a_test.go":       `import "os"`,
		"deep/b.go":            `import ("math/rand/v2"; . "time"; "go.yaml.in/yaml/v4")`,
		command + "/c.go":      `import ("` + module + `/internal/prose"; "` + module + `/internal/flow")`,
		"examples/muster/d.go": `import "` + module + "/" + command + `"`,
		"examples/x/e_test.go": `import "` + module + `/internal/prose"`,
		command + "/f_test.go": `import "` + module + "/" + command + `"`,
	} {
		tree[name] = &fstest.MapFile{Data: []byte("package p; " + text)}
	}
	want := []string{
		"core/a.go uses fmt.Println", "core/a.go uses time.Now", "core/a.go uses println",
		"deep/b.go imports math/rand/v2", "deep/b.go imports time", "deep/b.go imports go.yaml.in/yaml/v4",
		"examples/x/e_test.go imports internal/prose", command + "/c.go imports internal/flow",
	}
	if diff := cmp.Diff(want, append(impurities(t, tree, "core"), trespasses(t, tree)...)); diff != "" {
		t.Error(diff)
	}
}

// impurities checks some packages, and all that they import of the module.
func impurities(t *testing.T, tree fs.FS, dirs ...string) (faults []string) {
	for i := 0; i < len(dirs); i++ {
		for _, name := range glob(t, tree, dirs[i]+"/*.go") {
			if strings.HasSuffix(name, "_test.go") {
				continue
			}
			file, imported := parse(t, tree, name), map[string]string{}
			for _, spec := range file.Imports {
				from := importPath(spec)
				local := path.Base(from)
				if spec.Name != nil {
					local = spec.Name.Name
				}
				imported[local] = from
				dir, ours := strings.CutPrefix(from, module+"/")
				if _, pure := pureImports[from]; !ours && (!pure || local == ".") {
					faults = append(faults, name+" imports "+from)
				} else if ours && !slices.Contains(dirs, dir) {
					dirs = append(dirs, dir)
				}
			}
			for node := range ast.Preorder(file) {
				if used := impureName(node, imported); used != "" {
					faults = append(faults, name+" uses "+used)
				}
			}
		}
	}
	return faults
}

func impureName(node ast.Node, imported map[string]string) string {
	switch node := node.(type) {
	case *ast.CallExpr:
		if callee, ok := node.Fun.(*ast.Ident); ok && (callee.Name == "print" || callee.Name == "println") {
			return callee.Name
		}
	case *ast.SelectorExpr:
		from := imported[fmt.Sprint(node.X)]
		if slices.ContainsFunc(pureImports[from], func(start string) bool { return strings.HasPrefix(node.Sel.Name, start) }) {
			return from + "." + node.Sel.Name
		}
	}
	return ""
}

// trespasses includes the tests of examples, which people copy too.
func trespasses(t *testing.T, tree fs.FS) (faults []string) {
	allowed := map[string][]string{command: {"internal/prose", "examples/muster/internal/progress"}, "examples/muster": {command}}
	commandFiles := slices.DeleteFunc(glob(t, tree, command+"/*.go"), func(name string) bool { return strings.HasSuffix(name, "_test.go") })
	for _, name := range append(glob(t, tree, "examples/*/*.go"), commandFiles...) {
		for _, spec := range parse(t, tree, name).Imports {
			dir, ours := strings.CutPrefix(importPath(spec), module+"/")
			if ours && slices.Contains(strings.Split(dir, "/"), "internal") && !slices.Contains(allowed[path.Dir(name)], dir) {
				faults = append(faults, name+" imports "+dir)
			}
		}
	}
	return faults
}

func glob(t *testing.T, tree fs.FS, pattern string) []string {
	names, err := fs.Glob(tree, pattern)
	if len(names) == 0 {
		t.Fatalf("no file matches %s: %v", pattern, err)
	}
	return names
}

func parse(t *testing.T, tree fs.FS, name string) *ast.File {
	text, err := fs.ReadFile(tree, name)
	if err != nil {
		t.Fatal(err)
	}
	file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func importPath(spec *ast.ImportSpec) string {
	from, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
	return from
}
