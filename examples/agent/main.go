// Agent takes two deployments through apply, output and remove, with real shell
// scripts. A controller serves each server's metadata over HTTP on loopback, and a
// small agent polls it, runs what it finds and signals the result.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"time"

	"github.com/muster/muster/config/deploy"
)

var (
	database = deploy.Deployment{
		Name: "db", Server: "n1",
		Apply: deploy.Config{
			Group:   "script",
			Body:    deploy.Text(`echo "$password" > db.conf && printf 5432 > "$heat_outputs_path.port"`),
			Inputs:  []deploy.Input{{Name: "password", Secret: true}},
			Outputs: []deploy.Output{{Name: "port"}},
		},
		// This fails unless the web server went first.
		Remove: &deploy.Config{Group: "script", Body: deploy.Text(`test ! -e web.conf && rm db.conf`)},
		Values: map[string]deploy.Expr{"password": deploy.Text("hunter2")},
	}
	web = deploy.Deployment{
		Name: "web", Server: "n1",
		Apply: deploy.Config{
			Group:  "script",
			Body:   deploy.Text(`echo "$deploy_server_id uses port $port" > web.conf && cat web.conf`),
			Inputs: []deploy.Input{{Name: "port", Type: deploy.Number, Required: true}},
		},
		Remove: &deploy.Config{Group: "script", Body: deploy.Text(`rm web.conf`)},
		Values: map[string]deploy.Expr{"port": deploy.OutputOf("db", "port")},
	}
)

func main() {
	if err := run(deploy.Spec{Deployments: []deploy.Deployment{web, database}}, deploy.Spec{}); err != nil {
		log.Fatal(err)
	}
}

func run(specs ...deploy.Spec) (err error) {
	dir, err := os.MkdirTemp("", "muster-agent")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	c := newController(deploy.New("shop/" + rand.Text()))
	service := httptest.NewServer(c.handler())
	defer service.Close()
	c.url = service.URL

	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	stopped := make(chan struct{})
	defer func() { cancel(); <-stopped }()
	go func() {
		defer close(stopped)
		(&agent{metadata: c.metadataURL("n1"), dir: dir, seen: map[string]bool{}}).poll(ctx)
	}()

	for _, spec := range specs {
		if err := c.reach(ctx, spec); err != nil {
			return err
		}
		for _, status := range c.state.Statuses() {
			fmt.Println(status)
		}
		if said, ok := c.state.Value(deploy.OutputOf("web", deploy.Stdout)); ok {
			fmt.Println("web said", said)
		}
		files, err := filepath.Glob(filepath.Join(dir, "*.conf"))
		if err != nil {
			return err
		}
		fmt.Println("files on n1:", len(files))
	}
	return nil
}
