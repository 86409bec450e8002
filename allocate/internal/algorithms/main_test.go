// Package algorithms tests the packages beside it that know only numbers. They share one test
// program, since linking each would take longer than its tests.
package algorithms

import (
	"testing"

	"github.com/muster/muster/internal/testkit/testrapid"
	"github.com/muster/muster/internal/testkit/testslow"
)

func TestMain(m *testing.M) { testrapid.Run(m, testslow.Cases(50, 300)) }
