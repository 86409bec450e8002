package readers

import (
	"testing"

	"github.com/muster/muster/internal/testkit/testcommand"
	"github.com/muster/muster/internal/testkit/testrapid"
)

func TestMain(m *testing.M) {
	testrapid.Set(100)
	testcommand.Main(m)
}
