package readers

import (
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/internal/reading/conditions"
	"github.com/muster/muster/internal/reading/document"
	"github.com/muster/muster/internal/testkit/testfiles"
)

func TestVersionBounds(t *testing.T) {
	for text, want := range map[string]string{
		`properties: {firmware: {min: v2.10}}`:            "[firmware as a version at least v2.10] [] <nil>",
		`properties: {firmware: {min: "2.10", below: 3}}`: "[firmware as a version at least 2.10 firmware as a version below 3] [] <nil>",
		`properties: {firmware: {above: 2.9.1}}`:          "[firmware as a version above 2.9.1] [] <nil>",
		`properties: {firmware: {min: "2.9"}}`:            "[firmware at least 2.9] [] <nil>",
		`properties: {ghz: {min: 2.0}}`:                   "[ghz at least 2] [] <nil>",
		`labels: {kubelet: {max: 1.30}}`:                  "[label kubelet as a version at most 1.30] [] <nil>",
		`properties: {firmware: {min: 2.10}}`:             "2.10 is read as the number 2.1; if it is a version, write v2.10",
		`properties: {firmware: {min: v2, not: v3}}`:      `unknown key "not"`,
		`properties: {cpus: {min: 2.9.1}}`:                `invalid number "2.9.1"`,
		`labels: {kubelet: {max: latest}}`:                "latest is not whole numbers with dots between",
		`labels: {kubelet: {}}`:                           "needs a value",
	} {
		doc := document.Open(testfiles.Text("f", text))
		read := conditions.Read(doc.Root())
		if got := fmt.Sprint(read, " ", doc.Warnings(), " ", doc.Err()); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}
