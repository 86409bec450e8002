package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// An agent is what runs on a server. It knows Heat's formats and nothing of muster.
type agent struct {
	metadata string
	dir      string
	seen     map[string]bool
}

type derivedConfig struct {
	ID, Group, Config string
	Inputs            []struct {
		Name  string
		Value json.RawMessage
	}
	Outputs []struct{ Name string }
}

func (a *agent) poll(ctx context.Context) {
	for {
		if err := a.runNew(ctx); err != nil && ctx.Err() == nil {
			log.Print(err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (a *agent) runNew(ctx context.Context) error {
	var metadata struct{ Deployments []derivedConfig }
	if err := call(ctx, http.MethodGet, a.metadata, nil, &metadata); err != nil {
		return err
	}
	for _, config := range metadata.Deployments {
		if a.seen[config.ID] || config.Group != "script" {
			continue
		}
		a.seen[config.ID] = true
		inputs := map[string]string{"heat_outputs_path": filepath.Join(a.dir, config.ID)}
		for _, input := range config.Inputs {
			var text string
			if json.Unmarshal(input.Value, &text) != nil {
				text = string(input.Value)
			}
			inputs[input.Name] = text
		}
		signal, err := json.Marshal(a.runScript(ctx, config, inputs))
		if err == nil && inputs["deploy_signal_id"] != "" {
			err = call(ctx, inputs["deploy_signal_verb"], inputs["deploy_signal_id"], signal, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// runScript passes inputs in the environment, and reads each output from a file.
func (a *agent) runScript(ctx context.Context, config derivedConfig, inputs map[string]string) map[string]any {
	var stdout, stderr strings.Builder
	script := exec.CommandContext(ctx, "sh", "-c", config.Config)
	script.Dir, script.Env, script.Stdout, script.Stderr = a.dir, os.Environ(), &stdout, &stderr
	for name, value := range inputs {
		script.Env = append(script.Env, name+"="+value)
	}
	if err := script.Run(); err != nil {
		fmt.Fprintln(&stderr, err)
	}
	signal := map[string]any{"deploy_stdout": stdout.String(), "deploy_stderr": stderr.String(), "deploy_status_code": script.ProcessState.ExitCode()}
	for _, output := range config.Outputs {
		if data, err := os.ReadFile(inputs["heat_outputs_path"] + "." + output.Name); err == nil {
			signal[output.Name] = string(data)
		}
	}
	return signal
}

func call(ctx context.Context, method, url string, body []byte, answer any) (err error) {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, response.Body.Close()) }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the controller answered %s", response.Status)
	}
	if answer == nil {
		return nil
	}
	return json.NewDecoder(response.Body).Decode(answer)
}
