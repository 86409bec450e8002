package tests

import (
	"encoding/json"
	"errors"
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/allocatetest"
	"github.com/muster/muster/internal/testkit/testjson"
)

func TestProblemsAndAnswersSurviveJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		survives := func(err error, roundTrip func()) {
			if err != nil {
				t.Fatal(err)
			}
			roundTrip()
		}
		ctx, options := t.Context(), allocate.Options{Prove: true}
		p := testjson.Survives(t, allocatetest.Small(wholeNodeFeatures()).Draw(t, "problem"))
		result, err := allocate.Solve(ctx, p, options)
		survives(err, func() { testjson.Survives(t, result) })
		explanations, err := allocate.Explain(ctx, p, result, allocate.ExplainOptions{})
		survives(err, func() { testjson.Survives(t, explanations) })
		advice, err := allocate.Advise(ctx, p, options)
		survives(err, func() { testjson.Survives(t, advice) })
		if losses, err := allocate.Losses(ctx, p, "zone"); err == nil { // it fails if no node has a zone
			testjson.Survives(t, losses)
		}
		for _, node := range p.Nodes {
			answer, err := allocate.Why(ctx, p, result, node.Name, p.Roles[0].Name)
			survives(err, func() { testjson.Survives(t, answer) })
		}
	})
}

func TestAScoreSurvivesJSON(t *testing.T) {
	score := allocate.Score{Seats: []int{2, 1}, Extra: []int{1}, Share: big.NewRat(1, 3), Kept: 1, Arranged: []int64{4}, Cost: 1<<60 + 1}
	data, err := json.Marshal(score)
	var back allocate.Score
	if err := errors.Join(err, json.Unmarshal(data, &back)); err != nil || back.Compare(score) != 0 {
		t.Errorf("%s reads back as %+v: %v", data, back, err)
	}
}

func TestAJudgeIsNeverDropped(t *testing.T) {
	role := allocate.Role{Name: "web", Judge: func(allocate.Node) allocate.Judgment { return allocate.Judgment{} }}
	_, err := json.Marshal(allocate.Problem{Roles: []allocate.Role{role}})
	if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), `"web"`) {
		t.Errorf("writing gives %v", err)
	}
	if json.Unmarshal([]byte(`{"Name": "web", "Judge": "strict"}`), &role) == nil {
		t.Error("a judge was read")
	}
}

func TestAProblemFileIsNotTakenForTheJSONOfAProblem(t *testing.T) {
	for _, file := range []string{`{"roles": [{"name": "web", "count": 1, "traits": ["CUSTOM_A"]}]}`, `{"max_moves": 0}`} {
		var p allocate.Problem
		if json.Unmarshal([]byte(file), &p) == nil {
			t.Errorf("%s is read as %+v", file, p)
		}
	}
}
