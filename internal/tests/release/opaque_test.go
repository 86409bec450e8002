package release_test

import (
	"go/ast"
	"go/types"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
)

// encoding/json passes over an unexported field without a word, so a public struct that has
// one must say how it is read back, even if that is to refuse.
func TestOpaqueValuesOfTheModelsDecodeThemselves(t *testing.T) {
	tree := os.DirFS("../../..")
	dirs := []string{"traits", "allocate", "allocate/launch", "allocate/planfile"}
	for _, root := range []string{"profile", "config", "imagemap"} {
		err := fs.WalkDir(tree, root, func(dir string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() && isPublicPackage(tree, dir) && dir != "config/source" {
				dirs = append(dirs, dir)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	found := 0
	for _, dir := range dirs {
		opaque, decoding := opaqueTypes(t, tree, dir)
		found += len(opaque)
		for _, name := range opaque {
			if !decoding[name] {
				t.Errorf("%s.%s has unexported fields and no UnmarshalJSON", dir, name)
			}
		}
	}
	if found < 20 {
		t.Errorf("only %d opaque types are found", found)
	}
}

func opaqueTypes(t *testing.T, tree fs.FS, dir string) (opaque []string, decoding map[string]bool) {
	decoding = map[string]bool{}
	hidden := func(f *ast.Field) bool {
		return len(f.Names) == 0 || slices.ContainsFunc(f.Names, func(name *ast.Ident) bool { return !name.IsExported() })
	}
	for _, name := range glob(t, tree, dir+"/*.go") {
		for node := range ast.Preorder(parse(t, tree, name)) {
			switch node := node.(type) {
			case *ast.TypeSpec:
				if fields, ok := node.Type.(*ast.StructType); ok && node.Name.IsExported() && slices.ContainsFunc(fields.Fields.List, hidden) {
					opaque = append(opaque, node.Name.Name)
				}
			case *ast.FuncDecl:
				if node.Name.Name == "UnmarshalJSON" {
					decoding[types.ExprString(node.Recv.List[0].Type)[len("*"):]] = true
				}
			}
		}
	}
	return opaque, decoding
}

func isPublicPackage(tree fs.FS, dir string) bool {
	files, _ := fs.Glob(tree, dir+"/*.go")
	return len(files) > 0 && !strings.Contains(dir, "internal")
}
