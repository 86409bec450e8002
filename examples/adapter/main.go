// Command adapter is a complete adapter, for a fleet that is kept in a directory,
// and a run that plans on it. docs/library.md walks through it.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/adapter"
	"github.com/muster/muster/profile"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "fleet-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := populate(dir); err != nil {
		return err
	}

	ssd, err := profile.ParseSelector("disk=ssd")
	if err != nil {
		return err
	}
	goal := adapter.Goal{Problem: allocate.Problem{Roles: []allocate.Role{{Name: "web", Count: 1}, {Name: "db", Count: 1, Require: ssd}}}}
	for range 2 {
		report, err := adapter.Reconcile(ctx, directory(dir), goal, adapter.Options{Owner: "example"})
		if err != nil {
			return err
		}
		fmt.Println("db:", report.Result.Nodes("db"), "web:", report.Result.Nodes("web"), "writes:", len(report.Changes))
	}

	goal.Problem.Roles[0].Count = 0
	report, err := adapter.Reconcile(ctx, directory(dir), goal, adapter.Options{Owner: "example", ScaleDown: true})
	if err != nil {
		return err
	}
	fmt.Println(report.Written, report.Changes)
	return nil
}

func populate(dir string) error {
	for name, text := range map[string]string{
		"ash.json":       `{"disk": "ssd"}`,
		"birch.json":     `{"disk": "hdd"}`,
		"cedar.json":     `{"disk": "ssd"}`,
		"cedar.claim":    `{"Owner": "another", "Role": "db", "Keep": true}`,
		"cedar.deployed": "",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}
